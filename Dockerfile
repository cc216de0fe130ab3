FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/agentweb UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
# The libraries first, so that a change to the code does not fetch them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-default-groups --all-extras --no-extra ocr --no-install-project
COPY . .
RUN uv sync --locked --no-default-groups --all-extras --no-extra ocr --no-editable

FROM python:3.11-slim-bookworm
# Only the demo's worker runs an adb server of its own.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends adb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home agentweb \
    && install --directory --owner agentweb --group agentweb --mode 700 /var/lib/agentweb
COPY --from=build /opt/agentweb /opt/agentweb
ENV PATH=/opt/agentweb/bin:$PATH AGENTWEB_HOME=/var/lib/agentweb AGENTWEB_LOG=json
USER 10001
WORKDIR /home/agentweb
EXPOSE 8642
HEALTHCHECK --interval=10s --timeout=8s --start-period=120s CMD ["agentweb", "ready"]
CMD ["agentweb", "serve", "--host", "0.0.0.0", "--port", "8642", "--no-browser"]
