# For teams that keep their deployments in Prefect's own file: `prefect deploy --all`, in this folder.
# `specloop deploy` makes the same from a fleet file, and also retires deployments and adds the automations.
name: specloop

build: null
push: null
pull: []  # the flow's code is the specloop that is installed on the worker

deployments:
  - name: by-hand.shop
    entrypoint: specloop.flows.repository.run_repository
    tags: [specloop, "repo:shop", verify]
    parameters:
      fleet: by-hand
      repository:
        name: shop
        url: https://ci:${GIT_TOKEN}@git.example.com/acme/shop.git  # filled in on the worker
        options:
          model: anthropic:claude-sonnet-5-5
          budget: 2
      limits:
        model_calls_at_once: 8
        dollars_per_day: 40
    schedules:
      - cron: "0 3 * * *"
        timezone: Europe/Oslo
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: specloop
