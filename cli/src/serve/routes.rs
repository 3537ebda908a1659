//! From an HTTP call to its response: the token, the route, and the routes that only report.

use std::sync::Arc;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use quorate::MemberId;
use quorate::signing::KeyPath;
use serde_json::json;

use super::calls::{self, Call, Caller};
use super::listener::Connection;
use super::metrics::{self, label};
use super::session::{AnyKey, Cause, Refusal, Verb, push_hex};
use super::tokens::Token;
use super::{Service, lock, log};

const JSON: &str = "application/json";
const OPENAPI: &str = include_str!("openapi.json");

pub async fn respond(
    service: Arc<Service>,
    connection: &Connection,
    request: Request<Incoming>,
) -> Response<Full<Bytes>> {
    let kind = if request.uri().path() == "/metrics" { metrics::CONTENT_TYPE } else { JSON };
    let method = request.method().clone();
    let response = match route(&service, connection, request).await {
        Ok(body) => with_body(body, kind),
        Err(refusal) => refuse(&refusal, &method),
    };
    service.node.metrics.requests.get_or_create(&label("status", response.status().as_u16())).inc();
    response
}

fn with_body(body: Bytes, kind: &'static str) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn refuse(Refusal { cause, message }: &Refusal, method: &Method) -> Response<Full<Bytes>> {
    let mut response = with_body(format!("{}\n", json!({ "error": message })).into(), JSON);
    *response.status_mut() = StatusCode::from_u16(*cause as u16).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut set = |name, value| drop(response.headers_mut().insert(name, HeaderValue::from_static(value)));
    match cause {
        Cause::Unauthorized => set(header::WWW_AUTHENTICATE, "Bearer"),
        Cause::Busy => set(header::RETRY_AFTER, "1"),
        Cause::WrongMethod if method == Method::GET => set(header::ALLOW, "POST"),
        Cause::WrongMethod if method == Method::POST => set(header::ALLOW, "GET"),
        Cause::Own => log::error("call_failed", json!({ "error": message })),
        Cause::Undecided | Cause::NoQuorum => log::warn("call_failed", json!({ "error": message })),
        _ => {}
    }
    // These leave the body unread.
    if (401..500).contains(&(*cause as u16)) {
        set(header::CONNECTION, "close");
    }
    response
}

async fn route(
    service: &Arc<Service>,
    connection: &Connection,
    request: Request<Incoming>,
) -> Result<Bytes, Refusal> {
    let (head, body) = request.into_parts();
    let only = |method: Method| match head.method == method {
        true => Ok(()),
        false => Err(Refusal::new(Cause::WrongMethod, format_args!("this path takes only {method}"))),
    };
    let path = head.uri.path();
    match path {
        "/health" => return only(Method::GET).and_then(|()| health(service)),
        "/metrics" => return only(Method::GET).map(|()| measure(service).into()),
        _ => {}
    }
    let caller = authenticate(service, &head.headers)?;
    connection.belongs_to(caller)?;
    match path {
        "/openapi.json" => return only(Method::GET).map(|()| OPENAPI.into()),
        "/v1/committee" => return only(Method::GET).map(|()| service.committee.clone()),
        "/v1/evidence" => {
            only(Method::GET)?;
            return evidence(service, caller).await;
        }
        _ => {}
    }
    let unknown = || Refusal::new(Cause::NotFound, "no such path; /openapi.json lists them");
    let call = |key, verb| Call {
        service: service.clone(),
        caller: caller.clone(),
        from: connection.from,
        key,
        verb,
    };
    #[cfg(feature = "loose")]
    if let Some(rest) = path.strip_prefix("/v1/loose") {
        let route = super::loose::Route::read(rest).ok_or_else(unknown)?;
        only(route.method())?;
        return route.answer(call(route.key(), route.verb()), body).await;
    }
    if path.starts_with("/v1/loose") {
        return Err(Refusal::new(
            Cause::NotFound,
            "loose keys need the cargo feature `loose`, which this build lacks",
        ));
    }
    let named = path.strip_prefix("/v1/keys/").and_then(|rest| rest.split_once('/'));
    let (name, verb) = named.and_then(|(name, verb)| Some((name, Verb::named(verb)?))).ok_or_else(unknown)?;
    only(Method::POST)?;
    let Some(key) = service.keys.get(name) else {
        return Err(Refusal::new(Cause::NotFound, format_args!("the committee has no key named {name}")));
    };
    let (call, key) = (call(name.into(), verb.name()), key.clone());
    call.permit()?;
    call.answer(body, move |call, body| call.request(&key, verb, body)).await
}

fn authenticate<'a>(service: &'a Service, headers: &HeaderMap) -> Result<&'a Arc<Caller>, Refusal> {
    let parts = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked(7));
    let Some((_, shown)) = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"Bearer ")) else {
        return Err(Refusal::new(Cause::Unauthorized, "no token: send `Authorization: Bearer TOKEN`"));
    };
    let place = Token::find(service.callers.iter().map(|caller| &caller.token), shown.trim_ascii());
    place
        .and_then(|place| service.callers.get(place))
        .ok_or_else(|| Refusal::new(Cause::Unauthorized, "wrong token"))
}

/// A member can serve once it is linked to the quorum of some key.
fn health(service: &Service) -> Result<Bytes, Refusal> {
    let (member, peers) = (&service.node.member, service.node.peers());
    let weight = |id: MemberId| usize::from(member.committee().weight(id).unwrap_or(0));
    let have = weight(member.id()) + peers.iter().copied().map(weight).sum::<usize>();
    let need = service.keys.values().map(|key| key.spec().signers()).min().unwrap_or(0);
    if have < need {
        let problem = format_args!(
            "too few members are linked: they count for {have} of the {need} that a quorum takes"
        );
        return Err(Refusal::new(Cause::Unavailable, problem));
    }
    Ok(format!("{}\n", json!({ "member": member.id().get(), "linked_peers": peers.len() })).into())
}

fn measure(service: &Service) -> String {
    let (node, metrics) = (&service.node, &service.node.metrics);
    metrics.linked.set(node.peers().len() as i64);
    metrics.convicted.set(lock(&node.evidence).len() as i64);
    let table = lock(&node.table);
    metrics.sessions.set(table.open.values().filter(|open| open.deadline.is_some()).count() as i64);
    metrics.buffered.set(table.buffered_bytes() as i64);
    drop(table);
    for (name, key) in &service.keys {
        if let (AnyKey::Sign(key), Some(_)) = (key, key.spec().protocol) {
            let stock = key.presignatures(&KeyPath::default());
            metrics.presignatures.get_or_create(&label("key", name)).set(stock as i64);
        }
    }
    metrics.text()
}

async fn evidence(service: &Service, caller: &Caller) -> Result<Bytes, Refusal> {
    let all = lock(&service.node.evidence).clone();
    let slots = caller.reserve(all.values().map(|bytes| 2 * bytes.len()).sum())?;
    let write = move || {
        let mut json = b"{\"evidence\":[".to_vec();
        for (place, (member, bytes)) in all.iter().enumerate() {
            json.extend(format!("{}{{\"member\":{member},", if place == 0 { "" } else { "," }).bytes());
            push_hex(&mut json, "evidence", bytes);
            json.push(b'}');
        }
        json.extend(b"]}\n");
        json
    };
    Ok(calls::hold(caller.lane.run(write).await?, slots))
}
