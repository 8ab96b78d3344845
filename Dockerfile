# docs/how-to/docker.md has the steps.
# Torch is needed only to convert the models to ONNX, so it stays in a stage that is thrown away.

FROM python:3.11-slim AS dependencies
ENV PATH=/opt/vouch/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/vouch \
    && python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > all.txt \
    && grep -Ev '^(sentence-transformers|onnx)\b' all.txt > serving.txt \
    && pip install -c constraints.txt -r serving.txt

FROM dependencies AS models
# A mirror of PyTorch's CPU index. If it is empty, the script uses PyTorch's own.
ARG TORCH_INDEX_URL=""
COPY install-torch.sh ./
RUN sh install-torch.sh && pip install -c constraints.txt -r all.txt
COPY rag_engine rag_engine
ARG VOUCH_EMBEDDING_MODEL=""
ARG VOUCH_RERANK_MODEL=""
ARG VOUCH_READER_MODEL=""
ARG VOUCH_JUDGE_MODEL=""
RUN XDG_CACHE_HOME=/opt/cache HF_HOME=/src/downloads PYTHONPATH=/src python -c "\
from rag_engine.models.files import exported; \
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings; \
settings = SearchSettings(); \
exported('embedder', settings.embedding_model or DEFAULT_EMBEDDER); \
exported('reranker', settings.rerank_model); \
exported('reader', settings.reader_model); \
exported('judge', settings.judge_model)"

FROM dependencies AS application
COPY . .
RUN pip install --no-deps .

FROM python:3.11-slim
RUN useradd --create-home --uid 1000 vouch && install -d -o vouch /data /opt/cache /opt/cache/vouch
COPY --from=models --chown=vouch /opt/cache/vouch/models /opt/cache/vouch/models
COPY --from=application /opt/vouch /opt/vouch
ARG VOUCH_EMBEDDING_MODEL=""
ARG VOUCH_RERANK_MODEL=""
ARG VOUCH_READER_MODEL=""
ARG VOUCH_JUDGE_MODEL=""
ENV PATH=/opt/vouch/bin:$PATH XDG_CACHE_HOME=/opt/cache VOUCH_HOME=/data/home \
    VOUCH_EMBEDDING_MODEL=$VOUCH_EMBEDDING_MODEL VOUCH_RERANK_MODEL=$VOUCH_RERANK_MODEL \
    VOUCH_READER_MODEL=$VOUCH_READER_MODEL VOUCH_JUDGE_MODEL=$VOUCH_JUDGE_MODEL
USER 1000
WORKDIR /data
# For the local database, when VOUCH_DATABASE_URL is unset.
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=15s --timeout=5s --start-period=90s CMD ["python", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["vouch"]
CMD ["serve", "--host", "0.0.0.0"]
