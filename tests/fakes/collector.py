"""An OpenTelemetry collector that takes OTLP over HTTP."""

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.fakes.loopback import LoopbackServer


def attributes(holder):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in holder.attributes}


class Collector(LoopbackServer):
    def __init__(self):
        self.received, self.spans, self.services = b"", [], set()

    def routes(self):
        return [web.post("/v1/traces", self._export)]

    async def _export(self, request):
        assert request.content_type == "application/x-protobuf"
        self.received += (body := await request.read())
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.services.add(attributes(batch.resource)["service.name"])
            self.spans += [span for scope in batch.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")
