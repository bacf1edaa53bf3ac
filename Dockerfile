# A starting point: CI does not build this image. See docs/deploying.md.
FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir /source && useradd pairbias && install -d -o pairbias /data
USER pairbias
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["webapp", "serve", "--host", "0.0.0.0"]
