# From the repository's root: docker build -f examples/deploy/Dockerfile -t psephos .
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --pack-destination /tmp

FROM node:24-slim
# By the link, a voter on the volume can import psephos/contract.
RUN --mount=from=build,source=/tmp,target=/packed \
    npm install --global /packed/psephos-*.tgz \
    && npm cache clean --force \
    && ln -s /usr/local/lib/node_modules /node_modules \
    && install -d -o node -g node -m 700 /data
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 7400
ENTRYPOINT ["psephos"]
CMD ["node", "start", "--dir", "/data/node"]
