//! Every route, by who may call it. A handler's own attribute gives its method and path.

use std::sync::Arc;

use axum::{Router, middleware};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{admin, app::App, auth, changes, openapi, page, queries, responses, service, students, xapi};

/// All the routes, and those for a connection over the limit.
pub(super) fn routers(app: &Arc<App>) -> (Router, Router) {
    let probes = OpenApiRouter::default().routes(routes!(service::healthz)).routes(routes!(service::readyz));
    let reading = OpenApiRouter::default()
        .routes(routes!(students::profile))
        .routes(routes!(students::responses))
        .routes(routes!(queries::predict))
        .routes(routes!(queries::next))
        .routes(routes!(queries::due))
        .routes(routes!(queries::mastery))
        .routes(routes!(queries::blame))
        .routes(routes!(queries::forecast))
        .routes(routes!(changes::changes))
        .routes(routes!(xapi::about))
        .routes(routes!(service::status))
        .routes(routes!(service::metrics))
        .routes(routes!(page::page))
        .routes(routes!(openapi::document));
    let writing = OpenApiRouter::default()
        .routes(routes!(responses::post))
        .routes(routes!(students::void))
        .routes(routes!(students::pin, students::unpin))
        .routes(routes!(admin::erase_one))
        .routes(routes!(admin::erase_many))
        .routes(routes!(admin::replace_skills))
        .routes(routes!(admin::reset_item))
        .routes(routes!(xapi::post, xapi::put))
        .route_layer(middleware::from_fn(auth::only_writers));
    let ((probes, of_probes), (gated, of_gated)) = (probes.split_for_parts(), reading.merge(writing).split_for_parts());
    app.openapi.get_or_init(|| of_gated.merge_from(of_probes));
    let probes = probes.method_not_allowed_fallback(service::no_such_method);
    let all = gated
        .fallback(service::no_such_path)
        .method_not_allowed_fallback(service::no_such_method)
        .layer(middleware::from_fn_with_state(Arc::clone(app), auth::gate))
        .merge(probes.clone());
    (all.with_state(Arc::clone(app)), probes.fallback(service::too_many_connections).with_state(Arc::clone(app)))
}
