//! Walks every operation that the router has, through the document that it generates.

use reqwest::Method;

use crate::openapi::{Operation, document, operations};
use crate::support::{Plane, send};

const ROLES: [&str; 5] = ["agent", "viewer", "operator", "editor", "admin"];
const OPEN: [&str; 5] = ["/", "/console/{file}", "/healthz", "/readyz", "/openapi.json"];

/// Who may call a route that is not open. A change that no rule here knows is for editors.
fn entitled(method: &str, path: &str) -> &'static [&'static str] {
    let is_under = |prefixes: &[&str]| prefixes.iter().any(|prefix| path.starts_with(prefix));
    if is_under(&["/v1/tokens", "/v1/users/"]) {
        &["admin"]
    } else if is_under(&["/v1/snapshot", "/v1/stream", "/v1/lists/", "/ofrep/"]) {
        &ROLES
    } else if method == "POST" && ["/v1/events", "/v1/feedback"].contains(&path) {
        &["agent", "admin"]
    } else if method == "GET"
        || ["/explain", "/preview", "/sign-in-codes"].iter().any(|end| path.ends_with(end))
    {
        &["viewer", "operator", "editor", "admin"]
    } else if is_under(&["/v1/flags/", "/v1/rollouts/"]) {
        &["operator", "editor", "admin"]
    } else {
        &["editor", "admin"]
    }
}

#[tokio::test]
async fn each_route_admits_exactly_its_roles() {
    let plane = Plane::start().await;
    let mut tokens = Vec::new();
    for role in ROLES {
        tokens.push((role, plane.token(role, role).await));
    }
    let operations = operations(&document(&plane).await);
    assert!(operations.len() >= 27, "the document has lost routes");

    for Operation { method, path, json } in operations {
        let route = format!("{method} {path}");
        let url = path.replace("{file}", "main.js").replace(['{', '}'], "");
        let request = || plane.anonymous(method.parse().unwrap(), &url);
        let anonymous = request().send().await.unwrap().status();
        if method == "GET" && OPEN.contains(&path.as_str()) {
            assert_eq!(anonymous, 200, "{route}");
            continue;
        }
        assert_eq!(anonymous, 401, "{route} is unguarded");
        if path == "/v1/sign-in" {
            // It takes a code, and no token is one.
            send(request().bearer_auth(&tokens[0].1)).await.refused(401, "unauthorized", "prints another");
            continue;
        }
        send(request().bearer_auth("guess")).await.refused(401, "unauthorized", "not one of");
        send(request().header("x-api-key", "guess")).await.refused(401, "unauthorized", "not one of");

        let mut admitted = Vec::new();
        for (role, token) in &tokens {
            match request().bearer_auth(token).send().await.unwrap().status().as_u16() {
                403 => {}
                status @ (401 | 405 | 500..) => panic!("{route} answers {role} with {status}"),
                _ => admitted.push(*role),
            }
        }
        assert_eq!(admitted, entitled(&method, &path), "{route}");
        assert_eq!(json["x-least-role"], admitted[0], "{route}");
    }
}

#[tokio::test]
async fn no_path_takes_a_method_that_the_document_leaves_out() {
    let plane = Plane::start().await;
    for (path, documented) in document(&plane).await["paths"].as_object().unwrap() {
        for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            if documented.get(method.as_str().to_lowercase()).is_none() {
                let reply = send(plane.admin(method, &path.replace(['{', '}'], ""))).await;
                reply.refused(405, "wrong_method", "Allow");
            }
        }
    }
}
