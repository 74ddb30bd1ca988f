//! The OpenAPI document. Each operation is described from its handler's own argument and result types.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, get, on};
use axum::{Extension, Json, Router};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::{JsonBody, Reply};
use crate::app::{App, Shared};
use crate::guard::MAX_BODY_BYTES;
use crate::metrics::{self, Scrape};
use crate::scoring::MAX_INPUTS;

/// Routes, and the description of each.
pub(super) struct Api {
    router: Router<Arc<App>>,
    paths: Value,
    results: SchemaGenerator,
}

impl Api {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let results = settings.with(|it| it.definitions_path = "/components/schemas".into()).into_generator();
        Self { router: Router::new(), paths: json!({}), results }
    }

    /// `route` is such as `GET /v1/stories/{id}`, and `id` the operation's name in generated clients.
    pub fn add<H, T: 'static, Arguments>(mut self, route: &str, id: &str, summary: &str, handler: H) -> Self
    where
        H: Handler<T, Arc<App>> + Described<Arguments>,
    {
        let (method, path) = route.split_once(' ').expect("a route is a method and a path");
        let description = json!({"operationId": id, "summary": summary, "parameters": [], "responses": {}});
        let mut operation = Operation { path, description, results: &mut self.results };
        operation.may_fail(400, "The request cannot be read");
        operation.may_fail(401, "The token is missing or wrong");
        operation.may_fail(
            403,
            "The host name or the origin is foreign, or only the desk's own token may do this",
        );
        operation.may_fail(404, "There is no such thing");
        operation.may_fail(409, "What it names has changed, or the mark does not fit it");
        operation.may_fail(422, "The request cannot be carried out as it stands");
        operation.may_fail(429, "The server is full, or too many wrong tokens were tried; see Retry-After");
        H::describe(&mut operation);
        self.paths[path][method.to_lowercase()] = operation.description;

        let method = method.parse::<Method>().ok().and_then(|method| MethodFilter::try_from(method).ok());
        self.router = self.router.route(path, on(method.expect("the method is one of HTTP's"), handler));
        self
    }

    pub fn into_router(mut self) -> Router<Arc<App>> {
        self.paths["/health"]["get"]["security"] = json!([]);
        let document = json!({
            "openapi": "3.1.0",
            "info": {
                "title": "threatsift",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "Which texts are about security, which touch your products, and which links are dangerous.",
            },
            "security": [{"token": []}],
            "paths": self.paths,
            "components": {
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
                "schemas": self.results.take_definitions(true),
            },
        });
        self.router.route("/openapi.json", get(move || async move { Json(document) }))
    }
}

pub(super) struct Operation<'a> {
    path: &'a str,
    description: Value,
    results: &'a mut SchemaGenerator,
}

impl Operation<'_> {
    fn responds(&mut self, status: u16, why: &str, media_type: &str, schema: Value) {
        let response = json!({"description": why, "content": {media_type: {"schema": schema}}});
        self.description["responses"][status.to_string()] = response;
    }

    fn may_fail(&mut self, status: u16, why: &str) {
        let schema = self.results.subschema_for::<super::Error>().into();
        self.responds(status, why, "application/json", schema);
    }

    fn has_parameter(&mut self, name: &str, place: &str, required: bool, schema: &Value) {
        if let Value::Array(parameters) = &mut self.description["parameters"] {
            parameters.push(json!({"name": name, "in": place, "required": required, "schema": schema}));
        }
    }

    fn has_body(&mut self, media_type: &str, schema: Value) {
        self.description["requestBody"] =
            json!({"required": true, "content": {media_type: {"schema": schema}}});
        self.may_fail(408, "The body did not arrive in time");
        self.may_fail(
            413,
            &format!("The body is over {} MB, or has over {MAX_INPUTS} inputs", MAX_BODY_BYTES >> 20),
        );
    }
}

/// A request's schema is written out in place, since a type has other required fields there than in a result.
fn request_schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    settings.into_generator().subschema_for::<T>().into()
}

/// What a handler's argument or result adds to the description.
pub(super) trait Part {
    fn describe(_: &mut Operation) {}
}

impl Part for Shared {}

impl<T> Part for Extension<T> {}

impl<T: JsonSchema> Part for Path<T> {
    fn describe(operation: &mut Operation) {
        let name = operation.path.split(['{', '}']).nth(1).unwrap_or_default();
        operation.has_parameter(name, "path", true, &request_schema::<T>());
    }
}

impl<T: JsonSchema> Part for Query<T> {
    fn describe(operation: &mut Operation) {
        let fields = request_schema::<T>();
        for (name, schema) in fields["properties"].as_object().into_iter().flatten() {
            let required = fields["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            // A parameter is left out, never null.
            let schema = json!({"allOf": [schema], "not": {"type": "null"}});
            operation.has_parameter(name, "query", required, &schema);
        }
    }
}

impl<T: JsonSchema> Part for JsonBody<T> {
    fn describe(operation: &mut Operation) {
        operation.has_body("application/json", request_schema::<T>());
    }
}

impl Part for Bytes {
    fn describe(operation: &mut Operation) {
        operation.has_body("application/octet-stream", json!({"type": "string", "format": "binary"}));
    }
}

impl<T: JsonSchema> Part for Reply<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.results.subschema_for::<T>().into();
        operation.responds(200, "The result", "application/json", schema);
    }
}

impl Part for Scrape {
    fn describe(operation: &mut Operation) {
        operation.responds(200, "The metrics", metrics::CONTENT_TYPE, json!({"type": "string"}));
    }
}

/// A handler whose arguments and result are all [`Part`]s.
pub(super) trait Described<Arguments> {
    fn describe(operation: &mut Operation);
}

macro_rules! described {
    ($($argument:ident),*) => {
        impl<H, F, $($argument: Part),*> Described<($($argument,)*)> for H
        where
            H: Fn($($argument),*) -> F,
            F: Future<Output: Part>,
        {
            fn describe(operation: &mut Operation) {
                $($argument::describe(operation);)*
                F::Output::describe(operation);
            }
        }
    };
}

described!();
described!(A);
described!(A, B);
described!(A, B, C);
described!(A, B, C, D);
described!(A, B, C, D, E);
