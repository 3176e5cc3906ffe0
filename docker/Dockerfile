FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE docker/install.sh ./
COPY app app
COPY migrations migrations
RUN sh install.sh /opt/anylight

FROM python:3.11-slim-bookworm
COPY --from=build /opt/anylight /opt/anylight
RUN useradd --system --no-log-init --uid 10001 anylight && install -d -o anylight -m 700 /data
ENV PATH=/opt/anylight/venv/bin:$PATH
ENV ANYLIGHT_DATA=/data
ENV ANYLIGHT_HOST=0.0.0.0
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s CMD ["python", "-c", "import anylight, urllib.request as r; r.urlopen('http://127.0.0.1:%d/healthz' % anylight.Settings.load().port, timeout=5)"]
CMD ["anylight", "serve"]
