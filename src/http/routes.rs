//! Every route, by who may call it. A handler's own attribute gives its method and path.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderName, HeaderValue, Method, header},
    middleware, routing,
};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{
    admin,
    app::App,
    auth::{self, Audience},
    changes, classes, courses, decisions, openapi, page, queries, responses, service, students, xapi,
};

/// All the routes, and those for a connection over the limit.
pub(super) fn routers(app: &Arc<App>) -> (Router, Router) {
    let only = |audience| middleware::from_fn_with_state(audience, auth::only);
    let probes = OpenApiRouter::default().routes(routes!(service::healthz)).routes(routes!(service::readyz));
    let for_classes = OpenApiRouter::default()
        .routes(routes!(classes::students))
        .routes(routes!(classes::list))
        .routes(routes!(classes::one))
        .routes(routes!(students::profile))
        .routes(routes!(students::responses))
        .routes(routes!(queries::predict))
        .routes(routes!(queries::next))
        .routes(routes!(queries::due))
        .routes(routes!(queries::mastery))
        .routes(routes!(queries::blame))
        .routes(routes!(queries::forecast))
        .routes(routes!(changes::changes))
        .routes(routes!(page::page))
        .routes(routes!(openapi::document))
        .route_layer(only(Audience::ReadersAndClasses));
    let reading = OpenApiRouter::default()
        .routes(routes!(service::status))
        .routes(routes!(service::metrics))
        .routes(routes!(courses::list))
        .route_layer(only(Audience::Readers));
    let writing = OpenApiRouter::default()
        .routes(routes!(students::void))
        .routes(routes!(students::pin, students::unpin))
        .routes(routes!(admin::erase_one))
        .routes(routes!(admin::erase_many))
        .routes(routes!(admin::replace_skills))
        .routes(routes!(admin::import_parameters))
        .routes(routes!(admin::reset_item))
        .routes(routes!(decisions::set_override, decisions::remove_override))
        .routes(routes!(decisions::reset))
        .routes(routes!(decisions::accept_placement))
        .routes(routes!(decisions::merge))
        .routes(routes!(classes::set, classes::remove))
        .routes(routes!(classes::replace_token, classes::revoke_token))
        .routes(routes!(courses::set))
        .route_layer(only(Audience::Nobody));
    let mut statements = OpenApiRouter::default().routes(routes!(xapi::post, xapi::put));
    // Ralph spells the path so.
    for path in ["/xapi/statements/", "/xAPI/statements", "/xAPI/statements/"] {
        statements = statements.route(path, routing::post(xapi::post).put(xapi::put));
    }
    let about = OpenApiRouter::default().routes(routes!(xapi::about)).route("/xAPI/about", routing::get(xapi::about));
    let sending = OpenApiRouter::default().routes(routes!(responses::post));

    let mut document = None::<utoipa::openapi::OpenApi>;
    let mut finish = |routes: OpenApiRouter<Arc<App>>| {
        let (router, described) = routes.split_for_parts();
        document = Some(document.take().into_iter().fold(described, |new, known| known.merge_from(new)));
        router.method_not_allowed_fallback(service::no_such_method)
    };
    let gate = || middleware::from_fn_with_state(Arc::clone(app), auth::gate);
    let [sending, statements] =
        [sending, statements].map(|routes| finish(routes.route_layer(only(Audience::Senders))).layer(gate()));
    let xapi = statements.merge(finish(about)).layer(middleware::map_response(xapi::with_version));
    let (gated, probes) = (
        finish(for_classes.merge(reading).merge(writing)).fallback(service::no_such_path).layer(gate()),
        finish(probes),
    );
    let all = sending.merge(xapi).layer(cross_origin(&app.settings.allowed_origins)).merge(probes.clone()).merge(gated);
    app.openapi.get_or_init(|| openapi::describe(document.unwrap_or_default()));
    (all.with_state(Arc::clone(app)), probes.fallback(service::too_many_connections).with_state(Arc::clone(app)))
}

/// Lets pages of these sites send, and read the replies.
fn cross_origin(origins: &[String]) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().filter_map(|origin| HeaderValue::from_str(origin).ok())))
        .allow_methods([Method::GET, Method::POST, Method::PUT])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([header::RETRY_AFTER, HeaderName::from_static(xapi::VERSION_HEADER)])
        .max_age(Duration::from_secs(3600))
}
