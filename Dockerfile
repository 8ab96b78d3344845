FROM python:3.11-slim

RUN useradd --create-home vouch && install -d -o vouch /data
COPY pyproject.toml constraints.txt README.md /src/
COPY bot /src/bot
COPY ingestion /src/ingestion
COPY rag_engine /src/rag_engine
RUN pip install --no-cache-dir -c /src/constraints.txt /src

USER vouch
WORKDIR /data
# The volume keeps the documents, and the models and Postgres that the first start downloads.
ENV VOUCH_HOME=/data/home XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["vouch"]
CMD ["serve", "--host", "0.0.0.0"]
