apiVersion: v2
name: holdfast
description: Keeps member clusters' edits and holds paused objects on Karmada
type: application
version: 0.1.0
appVersion: latest
