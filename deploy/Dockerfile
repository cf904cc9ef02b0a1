# From the repository's root: docker build -f deploy/Dockerfile -t grandstand .
# The makers' uWebSockets.js needs glibc 2.38, which rules out Alpine and Debian 12.
FROM node:24-trixie AS build
ARG UWEBSOCKETS_TAG=v20.55.0
WORKDIR /opt/grandstand
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts
# It is published on GitHub only. The gateways prefer it wherever it is installed.
RUN git clone --depth 1 --branch "$UWEBSOCKETS_TAG" https://github.com/uNetworking/uWebSockets.js.git node_modules/uWebSockets.js \
  && rm -rf node_modules/uWebSockets.js/.git

FROM node:24-trixie-slim
WORKDIR /opt/grandstand
COPY --from=build /opt/grandstand/package.json /opt/grandstand/LICENSE ./
COPY --from=build /opt/grandstand/node_modules node_modules
COPY --from=build /opt/grandstand/dist dist
COPY --from=build /opt/grandstand/scenarios scenarios
# A binary that does not load fails the build, and not a hundred pods.
RUN node -e "require('uWebSockets.js')"
# The image's own "node" user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["node", "/opt/grandstand/dist/cli/main.js"]
