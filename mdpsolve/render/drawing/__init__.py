"""Pictures of models and results. Each kind builds a `Scene`, and each format writes one."""
