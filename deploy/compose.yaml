name: audimax

x-audimax: &audimax
  image: audimax
  build: {context: .., dockerfile: deploy/Containerfile}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  depends_on: [redis]
  env_file: .env
  ulimits: {nofile: 131072, core: 0}

x-redis: &redis-url
  AUDIMAX_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-worker: &worker
  <<: *audimax
  command: worker
  environment: *redis-url
  volumes: ["models:/models"]
  networks: [bus, downloads]

services:
  proxy:
    image: docker.io/library/caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      AUDIMAX_DOMAIN: ${AUDIMAX_DOMAIN:?set it in .env}
      AUDIMAX_UPSTREAM: web:8000
    ulimits: {nofile: 262144}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks:
      front: {ipv4_address: 172.30.80.2}

  web:
    <<: *audimax
    environment:
      <<: *redis-url
      AUDIMAX_PUBLIC_URL: https://${AUDIMAX_DOMAIN}
      AUDIMAX_TIMEZONE: ${AUDIMAX_TIMEZONE:?set it in .env}
      AUDIMAX_TRUSTED_PROXY: 172.30.80.2
    volumes: ["data:/data"]
    networks: [front, bus]

  worker:
    <<: *worker
    profiles: [cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: audimax:cuda
    build: {context: .., dockerfile: deploy/Containerfile, args: {EXTRAS: "[cuda]"}}
    environment:
      <<: *redis-url
      AUDIMAX_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # A language model that translates for the workers. docs/translation.md has the lines for .env.
  translator:
    image: ghcr.io/ggml-org/llama.cpp:server-cuda
    profiles: [llm]
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    command: >-
      --hf-repo ${TRANSLATOR_MODEL:-tencent/Hy-MT2-1.8B-GGUF:Q8_0} --host 0.0.0.0 --port 8080
      --n-gpu-layers 999 --parallel 16 --ctx-size 32768 --no-ui --no-slots
    environment:
      LLAMA_CACHE: /models
    ulimits: {core: 0}
    volumes: ["translator:/models"]
    networks: [downloads]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  redis:
    image: docker.io/library/redis:7
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf, --requirepass, "${REDIS_PASSWORD}"]
    read_only: true
    tmpfs: [/data]
    # The same twice means no swap.
    mem_limit: 2g
    memswap_limit: 2g
    ulimits: {core: 0}
    volumes: ["./redis.conf:/etc/redis.conf:ro"]
    networks: [bus]

networks:
  front:
    ipam:
      config: [{subnet: 172.30.80.0/24, ip_range: 172.30.80.128/25}]
  bus: {internal: true}
  downloads:

volumes:
  certificates:
  data:
  models:
  translator:
