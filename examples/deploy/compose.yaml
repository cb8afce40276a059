# One member's node. Run the ceremony's commands as `docker compose run --rm node …`, with `--dir /data/node`.
services:
  node:
    image: psephos
    build:
      context: ../..
      dockerfile: examples/deploy/Dockerfile
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 15s
    # As in psephos.service.
    ulimits:
      nofile: 524288
    ports:
      - '7400:7400'
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, psephos, node, status, --dir, /data/node]
      interval: 30s

volumes:
  data:
