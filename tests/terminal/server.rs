//! An HTTP server on the loopback address, and the profiles that it sends.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use prost::encoding::{bytes, uint64};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    /// As `127.0.0.1:PORT`.
    pub address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

trait Connection: Read + Write {}
impl<T: Read + Write> Connection for T {}

impl Server {
    /// `answer` gets the request's head, and how many came before it.
    pub fn start(answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static) -> Server {
        Server::listen(None, answer)
    }

    /// With its certificate, which it has signed itself.
    pub fn start_with_tls(answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static) -> (Server, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into());
        #[expect(deprecated, reason = "it is the provider that proftui is built with")]
        let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = builder.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
        (Server::listen(Some(config.into()), answer), made.cert.pem())
    }

    fn listen(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&str, usize) -> Vec<u8> + Send + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { address: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for (number, socket) in listener.incoming().flatten().enumerate() {
                let mut connection: Box<dyn Connection> = match tls.clone() {
                    Some(tls) => Box::new(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket)),
                    None => Box::new(socket),
                };
                let mut head = read_head(&mut connection);
                // As a proxy, it plays the far end of the tunnel too.
                if head.starts_with("CONNECT") {
                    connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                    head += &read_head(&mut connection);
                }
                requests.lock().unwrap().push(head.clone());
                let _ = connection.write_all(&answer(&head, number));
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn read_head(connection: impl Read) -> String {
    let lines = BufReader::new(connection).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

/// `status` may have further lines of the head after it.
pub fn response(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    [format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn ok(body: impl AsRef<[u8]>) -> Vec<u8> {
    response("200 OK", body)
}

/// A pprof profile of the bytes that each function holds.
pub fn heap(sites: &[(&str, u64)]) -> Vec<u8> {
    let message = |numbers: &[(u32, u64)]| {
        let mut out = Vec::new();
        numbers.iter().for_each(|(field, value)| uint64::encode(*field, value, &mut out));
        out
    };
    let mut out = Vec::new();
    bytes::encode(1, &message(&[(1, 1), (2, 2)]), &mut out);
    for (id, &(_, size)) in (1..).zip(sites) {
        let mut location = message(&[(1, id)]);
        bytes::encode(4, &message(&[(1, id)]), &mut location);
        bytes::encode(2, &message(&[(1, id), (2, size)]), &mut out);
        bytes::encode(4, &location, &mut out);
        bytes::encode(5, &message(&[(1, id), (2, id + 2)]), &mut out);
    }
    for text in ["", "inuse_space", "bytes"].into_iter().chain(sites.iter().map(|site| site.0)) {
        bytes::encode(6, &text.as_bytes().to_vec(), &mut out);
    }
    out
}
