# A policy that workflows/gate.yml adds to .patchgate.yml. On a laptop there are no jobs to ask about.
version: 1
rules:
  - id: jobs-pass
    require: facts.jobs.all(job, job.result == "success" || job.name == "record")
    unblock: mend the job that failed
