//! The address of a profile on a server.

use std::fmt;

use itertools::Itertools;

use crate::text::escape::visible;

/// Where Go's `net/http/pprof` lists its profiles.
const GO_INDEX: &str = "/debug/pprof/";
/// A parameter whose name has one of these in it is taken for a password.
const SECRET_WORDS: [&str; 7] = ["token", "pass", "secret", "key", "auth", "sig", "credential"];
const HIDDEN: &str = "***";

/// An http or https URL. It is written, also by `Debug`, without its user, its password and its secret parameters.
#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    scheme: &'static str,
    /// `user:password@`, or empty.
    login: String,
    /// With the port, if it has one.
    host: String,
    /// From its first slash on.
    path: String,
    query: Option<String>,
}

impl Url {
    /// Reads a URL, or `HOST:PORT` with or without a path. Without one it stands for Go's index of profiles.
    pub fn parse(text: &str) -> Option<Url> {
        let given = text
            .split_once("://")
            .filter(|(scheme, _)| !scheme.contains('/'))
            .map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest));
        let (scheme, rest) = match &given {
            Some((scheme, rest)) => (["http", "https"].into_iter().find(|known| known == scheme)?, *rest),
            None => ("http", text),
        };
        let start = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
        let has_port =
            |host: &str| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        // A password may have any character in it, a slash too.
        let is_cut_login = start.contains(':') && !start.contains(['@', ']']) && !has_port(start);
        let login_end = if is_cut_login { rest.rfind('@') } else { start.rfind('@') };
        let (login, rest) = rest.split_at(login_end.map_or(0, |at| at + 1));
        let rest = rest.split('#').next().unwrap_or_default();
        let (rest, query) =
            rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query.into())));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if given.is_none() && !has_port(host) {
            return None;
        }
        let host = if host.starts_with(':') { format!("localhost{host}") } else { host.into() };
        let path = match path {
            "" | "/" if given.is_none() || path.is_empty() && query.is_none() => GO_INDEX,
            "" => "/",
            _ => path,
        };
        Some(Url { scheme, login: login.into(), host, path: path.into(), query })
    }

    /// What a link or a redirect on this page leads to. The login goes along only to the same server.
    pub fn join(&self, reference: &str) -> Option<Url> {
        let Url { scheme, host, path, .. } = self;
        let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
        let whole = match reference {
            _ if reference.split(['/', '?']).next().is_some_and(|start| start.ends_with(':')) => {
                reference.into()
            }
            _ if reference.starts_with("//") => format!("{scheme}:{reference}"),
            _ if reference.starts_with('/') => format!("{scheme}://{host}{reference}"),
            _ if reference.starts_with('?') => format!("{scheme}://{host}{path}{reference}"),
            _ => format!("{scheme}://{host}{folder}{reference}"),
        };
        let other = Url::parse(&whole).filter(|_| whole.contains("://"))?;
        Some(if other.is_same_server(self) { Url { login: self.login.clone(), ..other } } else { other })
    }

    pub fn is_same_server(&self, other: &Url) -> bool {
        self.scheme == other.scheme && self.host.eq_ignore_ascii_case(&other.host)
    }

    /// Whether it names a port that cannot be, for which the HTTP library would take the scheme's own.
    pub fn has_bad_port(&self) -> bool {
        let port = self.host.rsplit(']').next().and_then(|end| end.rsplit_once(':'));
        port.is_some_and(|(_, port)| !port.is_empty() && port.parse::<u16>().is_err())
    }

    pub fn is_https(&self) -> bool {
        self.scheme == "https"
    }

    /// The last part of its path, such as `heap`.
    pub fn route(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// For how many seconds the server records before it answers, if it does.
    pub fn seconds(&self) -> Option<u64> {
        let given =
            self.parameters().find(|&(name, _)| name == "seconds").and_then(|(_, it)| it?.parse().ok());
        given.or(self.path.ends_with("/pprof/profile").then_some(30))
    }

    fn parameters(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let all = self.query.iter().flat_map(|query| query.split('&'));
        all.map(|it| it.split_once('=').map_or((it, None), |(name, value)| (name, Some(value))))
    }

    /// The user and the password, as they are written.
    pub fn login(&self) -> Option<(&str, &str)> {
        let login = self.login.strip_suffix('@')?;
        Some(login.split_once(':').unwrap_or((login, "")))
    }

    /// What to ask for, which has the secret parameters but not the login.
    pub fn target(&self) -> String {
        let query = self.query.as_ref().map(|query| format!("?{query}")).unwrap_or_default();
        format!("{}://{}{}{query}", self.scheme, self.host, self.path)
    }

    /// The values of the secret parameters, and the password. A user without a password counts as one, since it may be a token.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let values = self.parameters().filter(|&(name, _)| is_secret(name)).filter_map(|(_, value)| value);
        values.chain(self.login().map(|(user, password)| if password.is_empty() { user } else { password }))
    }
}

fn is_secret(parameter: &str) -> bool {
    SECRET_WORDS.iter().any(|word| parameter.to_ascii_lowercase().contains(word))
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut parameters = self.parameters().map(|(name, value)| match value {
            Some(value) => format!("{name}={}", if is_secret(name) { HIDDEN } else { value }),
            None => name.into(),
        });
        let query = self.query.as_ref().map(|_| parameters.join("&"));
        out.write_str(&visible(&Url { query, ..self.clone() }.target()))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_no_secrets_and_a_bare_port_is_gos_index() {
        for (text, name) in [
            (":6060", Some("http://localhost:6060/debug/pprof/")),
            ("[::1]:80/debug/pprof/heap?gc=1", Some("http://[::1]:80/debug/pprof/heap?gc=1")),
            ("HTTPS://ann:p/s?s@w@db/a@b?api_key=k&n=1#x", None),
            ("https://ann:p/s?s@db/a?api_key=k&n=1#x", Some("https://db/a?api_key=***&n=1")),
            ("http://token@db:1/a@b", Some("http://db:1/a@b")),
        ] {
            let shown = Url::parse(text).unwrap().to_string();
            assert!(name.is_none_or(|name| name == shown) && !shown.contains("ann"), "{text}: {shown}");
        }
        assert_eq!(["cpu.txt", "a:b", "dir/a:80", "ftp://db:21/a"].map(Url::parse), [None, None, None, None]);
    }

    #[test]
    fn a_port_is_a_number_of_16_bits() {
        let is_bad = |host| Url::parse(&format!("http://{host}/a")).unwrap().has_bad_port();
        assert_eq!(
            ["db:65536", "db:x", "db:65535", "db", "[::1]"].map(is_bad),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn a_login_stays_with_its_server() {
        let page = Url::parse("http://ann:pw@db:1/a/b?x=1").unwrap();
        let joined = |reference| page.join(reference).map(|url| (url.target(), url.login().is_some()));
        assert_eq!(joined("c?u=http://x"), Some(("http://db:1/a/c?u=http://x".into(), true)));
        assert_eq!(joined("/c"), Some(("http://db:1/c".into(), true)));
        assert_eq!(joined("//db:2/c"), Some(("http://db:2/c".into(), false)));
        assert_eq!(joined("file:///etc/passwd"), None);
    }
}
