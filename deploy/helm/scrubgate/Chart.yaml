apiVersion: v2
name: scrubgate
description: Scrubgate's gateway, and the launcher that runs each job as Kubernetes Jobs
type: application
version: 0.1.0
appVersion: "0.1.0"
# Native sidecars, and a retry limit for each index, are on by default from here.
kubeVersion: ">=1.29.0-0"
