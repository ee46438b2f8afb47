"""A client for the API."""

import json

from django.test import Client

from recsite.models import ApiKey


class Api:
    def __init__(self, client=None, **key):
        secret = "" if client else ApiKey(name="test", **key).issue()
        self.client = client or Client(headers={"Authorization": f"Bearer {secret}"})

    def __call__(self, method, path, body=None, /, **query):
        data = body if isinstance(body, str) else "" if body is None else json.dumps(body)
        return self.client.generic(
            method, f"/api/v1/{path}", data, "application/json", query_params=query
        )

    def results(self, path, /, **query):
        response = self("GET", path, **query)
        assert response.status_code == 200, response.text
        return response.json()["results"]
