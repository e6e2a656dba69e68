//! Fetches a profile from a server. Nothing that is secret gets into an error, or to another server.

use std::cmp::Reverse;
use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION};
use ureq::http::{HeaderName, HeaderValue, Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use super::Incoming;
use crate::model::{Error, ErrorKind, Limit, Result, Url};
use crate::text::escape::decode;
use crate::text::width::cut_end;
use crate::work::Progress;

const CONNECTING: Duration = Duration::from_secs(10);
/// For the start of the answer, beyond any time for which the server was asked to record.
const ANSWERING: Duration = Duration::from_secs(30);
const DOWNLOADING: Duration = Duration::from_secs(600);
const REDIRECTS: &Limit = &Limit::count("it redirects more than", 5, "times");
const DOWNLOAD: &Limit =
    &Limit::bytes("the download is larger than", 1 << 30).note("; save it to a file first");
/// How much of an error's page is read, and how many cells of it are shown.
const ERROR_BYTES: u64 = 16 << 10;
const ERROR_CELLS: usize = 400;
/// What Go's index lists that is no profile.
const NOT_PROFILES: [&str; 3] = ["cmdline", "symbol", "trace"];
/// Go's own default is 30 seconds, which is long to wait for a first answer.
const CPU_PROFILE: &str = "profile?seconds=5";

/// Sent with each request. `Debug` leaves out its value.
#[derive(Clone, PartialEq, Eq)]
pub struct Header(HeaderName, HeaderValue);

impl Header {
    /// Reads `NAME: VALUE`.
    pub fn parse(text: &str) -> Option<Header> {
        let (name, value) = text.split_once(':')?;
        Some(Header(name.trim().parse().ok()?, value.trim().parse().ok()?))
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The body of the answer. An error comes with the first read.
pub fn fetch(url: &Url, headers: &[Header], progress: &Arc<Progress>) -> Incoming {
    if let Some(seconds) = url.seconds() {
        progress.expect_wait(Duration::from_secs(seconds));
    }
    let request = Request::new(url, headers);
    let counting = Arc::clone(progress);
    Incoming::new(move || request.send(&counting), progress)
}

struct Request {
    url: Url,
    /// The user's headers, and basic authentication if the URL has a login.
    headers: Vec<Header>,
}

impl Request {
    fn new(url: &Url, given: &[Header]) -> Request {
        let login = url.login().filter(|_| given.iter().all(|Header(name, _)| name != AUTHORIZATION));
        let basic = login.and_then(|(user, password)| {
            let pair = Vec::from_iter(percent_decode_str(&format!("{user}:{password}")));
            Some(Header(AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)).parse().ok()?))
        });
        Request { url: url.clone(), headers: given.iter().cloned().chain(basic).collect() }
    }

    fn send(&self, progress: &Progress) -> Result<Box<dyn Read>> {
        let mut url = self.url.clone();
        let mut is_trusted = true;
        for _ in 0..=REDIRECTS.max {
            if url.has_bad_port() {
                return Err(Error::new(ErrorKind::Expected("a port from 0 to 65535".into())));
            }
            is_trusted &= url.is_same_server(&self.url);
            let headers = self.headers.iter().filter(|_| is_trusted);
            let request = headers.fold(agent(&url).get(url.target()), |request, Header(name, value)| {
                request.header(name, value)
            });
            let response = request.call().map_err(|error| self.failure(&error))?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return self.body(&url, response, progress) };
            let next =
                url.join(&decode(location.as_bytes())).filter(|next| next.is_https() || !url.is_https());
            let cause = "it redirects to an address that is not http or https, or from https to http";
            url = next.ok_or_else(|| Error::new(ErrorKind::Io("fetch it", cause.into())))?;
        }
        Err(REDIRECTS.error())
    }

    fn body(&self, url: &Url, response: Response<Body>, progress: &Progress) -> Result<Box<dyn Read>> {
        let status = response.status();
        let is_page = response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
        let length = response.body().content_length();
        let mut body = response.into_body().into_with_config().limit(DOWNLOAD.max as u64).reader();
        let mut start = Vec::new();
        if status != StatusCode::OK || is_page || url.route().is_empty() {
            let _ = body.by_ref().take(ERROR_BYTES).read_to_end(&mut start);
        }
        if status != StatusCode::OK {
            let words = self.without_secrets(&decode(&start)).split_whitespace().join(" ");
            return Err(Error::new(ErrorKind::Refused(
                status.to_string(),
                cut_end(&words, ERROR_CELLS).into(),
            )));
        }
        let listed = listed_profiles(url, &decode(&start));
        if !listed.is_empty() {
            // A profile that is chosen from the list is asked for with the same headers.
            if !self.headers.is_empty() && !url.is_same_server(&self.url) {
                let cause = format!(
                    "it redirects to another server, which gets no credentials unless you name it: {url}"
                );
                return Err(Error::new(ErrorKind::Io("fetch it", self.without_secrets(&cause))));
            }
            return Err(Error::new(ErrorKind::Index(listed)));
        }
        DOWNLOAD.check(length.unwrap_or(0).try_into().unwrap_or(usize::MAX))?;
        progress.expect(length.unwrap_or(0));
        Ok(Box::new(io::Cursor::new(start).chain(Download(body))))
    }

    fn failure(&self, error: &ureq::Error) -> Error {
        let cause = match error {
            ureq::Error::Io(error) => error.to_string(),
            ureq::Error::BadUri(_) | ureq::Error::Http(_) => "it is not a valid URL".into(),
            other => other.to_string(),
        };
        let proxy = proxy(&self.url)
            .map(|proxy| format!(" (through the proxy {})", proxy.host()))
            .unwrap_or_default();
        Error::new(ErrorKind::Io("fetch it", self.without_secrets(&cause) + &proxy))
    }

    /// A server may repeat what it was sent, whole or without a word such as `Bearer`.
    fn without_secrets(&self, text: &str) -> String {
        let values = self.headers.iter().map(|Header(_, value)| decode(value.as_bytes()));
        let of_url =
            self.url.secrets().flat_map(|it| [it.into(), percent_decode_str(it).decode_utf8_lossy()]);
        let secrets = values.chain(of_url).collect_vec();
        let parts =
            secrets.iter().flat_map(|secret| [&**secret, secret.rsplit(' ').next().unwrap_or_default()]);
        // Hiding a short secret inside a longer one would leave the rest of the longer one in sight.
        let longest_first = parts.filter(|part| !part.is_empty()).sorted_by_key(|part| Reverse(part.len()));
        longest_first.fold(text.into(), |text, part| text.replace(part, "***"))
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc takes minutes to build")]
fn agent(url: &Url) -> Agent {
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography);
    let recording = Duration::from_secs(url.seconds().unwrap_or(0).min(u32::MAX.into()));
    let config = Agent::config_builder()
        .user_agent(concat!("proftui/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy(url))
        .tls_config(tls.build())
        .timeout_resolve(Some(CONNECTING))
        .timeout_connect(Some(CONNECTING))
        .timeout_recv_response(Some(recording + ANSWERING))
        .timeout_recv_body(Some(DOWNLOADING));
    config.build().into()
}

/// The proxy that curl would choose. ureq would take the proxy of either scheme for both.
fn proxy(url: &Url) -> Option<Proxy> {
    let own = if url.is_https() { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let mut settings =
        own.into_iter().chain(["all_proxy", "ALL_PROXY"]).filter_map(|name| std::env::var(name).ok());
    let is_exempt = Proxy::try_from_env()?.is_no_proxy(&url.target().parse().ok()?);
    Proxy::new(&settings.find(|setting| !setting.is_empty())?).ok().filter(|_| !is_exempt)
}

/// The profiles on a page of Go's `/debug/pprof/`, whose links read `<a href='heap?debug=1'>`. The CPU profile is first.
fn listed_profiles(url: &Url, page: &str) -> Vec<Url> {
    let links = page.split("href=").skip(1).filter_map(|rest| rest.get(1..)?.split(['?', '\'', '"']).next());
    let is_profile = |name: &&str| {
        !name.is_empty()
            && name.chars().all(|it| it.is_alphanumeric() || it == '_')
            && !NOT_PROFILES.contains(name)
    };
    let names = links.filter(is_profile).unique().collect_vec();
    let is_index = names.iter().any(|name| ["profile", "heap", "goroutine"].contains(name));
    let ranked =
        names.into_iter().filter(|_| is_index).sorted_by_key(|&name| (name != "profile", name != "heap"));
    ranked.filter_map(|name| url.join(if name == "profile" { CPU_PROFILE } else { name })).collect()
}

/// A body that reports ureq's size limit as [`DOWNLOAD`].
struct Download<R>(R);

impl<R: Read> Read for Download<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match ureq::Error::from(error) {
            ureq::Error::BodyExceedsLimit(_) => io::Error::other(DOWNLOAD.error()),
            other => other.into_io(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_contains_a_shorter_one_is_hidden_whole() {
        let url = Url::parse("http://db/cpu?token=hunter2go").unwrap();
        let request = Request::new(&url, &[Header::parse("X-Zone: 2").unwrap()]);
        assert_eq!(request.without_secrets("hunter2go has expired"), "*** has expired");
    }
}
