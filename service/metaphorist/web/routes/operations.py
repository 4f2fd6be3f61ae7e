"""Models, health and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.exposition import choose_encoder

from metaphorist.web.routes.schemas import Health, Limits, LoadedModel, Models, errors
from metaphorist.web.state import ServerState


def create_router(state: ServerState) -> APIRouter:
    router = APIRouter()
    detector = state.detector

    @router.get("/models", summary="List the loaded models and the limits", responses=errors(401))
    async def models() -> Models:
        loaded = [
            LoadedModel(
                name=name,
                kind=model.manifest.kind,
                version=detector.versions[name],
                threshold=model.manifest.threshold,
                device=model.device,
            )
            for name, model in detector.models.items()
        ]
        limits = Limits.model_validate(state.settings, from_attributes=True)
        return Models(default=detector.default_model, models=loaded, limits=limits)

    @router.get("/health/live", summary="Are the workers alive?", responses=errors(503))
    async def live() -> Health:
        """Restart the server when this fails."""
        state.check_live()
        return Health(status="ok")

    @router.get("/health/ready", summary="Are requests being taken?", responses=errors(503))
    async def ready() -> Health:
        """Send requests elsewhere when this fails. A full queue does not fail it."""
        state.check_ready()
        return Health(status="ok")

    @router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
    async def metrics(request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(state.metrics.registry), media_type=content_type)

    for probe in (live, ready):  # as `wget --spider` and some load balancers ask
        router.head(f"/health/{probe.__name__}", include_in_schema=False)(probe)
    return router
