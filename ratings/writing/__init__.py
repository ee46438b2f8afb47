"""The one write path: pages, the API, the admin and importers all change data through it."""
