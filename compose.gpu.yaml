# docker compose -f compose.yaml -f compose.gpu.yaml up --build
services:
  metaphorist:
    image: metaphorist-gpu # a name of its own, or Compose would reuse the CPU image
    pull_policy: build
    build:
      target: gpu
    environment:
      - METAPHORIST_DEVICE=cuda # stop with an error if the GPU is not usable
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
