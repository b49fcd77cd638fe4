# An example. Run it here with `specloop serve fleet.yaml`, or on a work pool with `specloop deploy fleet.yaml`.
name: acme

limits:                              # for all repositories together
  runs_at_once: 4
  model_calls_at_once: 8
  model_calls_per_minute: 120
  dollars_per_day: 40

# Makes an automation that posts each new violation, drift and stale test here as JSON.
# webhook: ${SPECLOOP_WEBHOOK}

defaults:
  schedule: "0 3 * * *"
  timezone: Europe/Oslo
  model: anthropic:claude-sonnet-5-5  # its key comes from the worker's environment
  budget: 2                          # dollars a run

repositories:
  - https://git.example.com/acme/shop.git

  - url: https://ci:${GIT_TOKEN}@git.example.com/acme/platform.git
    folder: services/billing
    ref: release
    schedule: every 30m
    tags: [payments]

  - url: git@git.example.com:acme/search.git
    command: implement               # the agent's fix comes out as a patch
    schedule: "0 6 * * mon-fri"
    timezone: America/New_York
    budget: 10
    models:
      judge: openai:gpt-6.2-sol

  - path: ../../ledger               # a repository on the worker's disk, from this file
    model: none                      # examples, cited tests and frozen tests need no model
    schedule: hourly
