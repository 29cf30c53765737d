# One host of examples/kafkawords. From the top of the repository:
#
#   docker build -f examples/cluster/Dockerfile -t kafkawords .
#   docker run -v kafkawords:/var/lib/topohost -e KAFKA=kafka:9092 -e REDIS=redis://redis \
#     --stop-timeout 60 kafkawords --cluster kafka://kafka:9092

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/topohost ./cmd/topohost

# This topology has no Python, but yours may. Add the libraries that its functions import.
FROM python:3.13-slim
RUN pip install --no-cache-dir 'msgpack==1.*' \
    && useradd --uid 10001 --create-home --home-dir /var/lib/topohost topohost
COPY --from=build /out/topohost /usr/local/bin/
COPY examples/kafkawords/topology.json /srv/topology/
# A number lets Kubernetes see that it is not root.
USER 10001
# The home folder holds the state, and the cache into which the SDK is unpacked.
VOLUME /var/lib/topohost
ENTRYPOINT ["topohost", "run", "/srv/topology", "--state", "/var/lib/topohost/state"]
