"""Data only: requirements, fixtures, vectors, schemas and manifests, a folder for each suite."""
