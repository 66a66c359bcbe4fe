"""The jobs: configuration, cache, stored files, parallel execution, training and evaluation."""
