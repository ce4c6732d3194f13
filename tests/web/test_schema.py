"""Requests that are generated from the OpenAPI document, right and wrong."""

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.web.conftest import BEARER, running


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_no_request_causes_a_server_error(filled, photos, mode):
    @settings(max_examples=12)
    def check(case):
        checks = [not_a_server_error, response_schema_conformance]
        case.call_and_validate(headers=BEARER, checks=checks, timeout=120)

    # The folder keeps generated paths from reaching the rest of the disk.
    with running(filled, str(photos)) as address:
        schema = schemathesis.openapi.from_url(f"{address}/api/openapi.json", headers=BEARER)
        operations = [result.ok() for result in schema.get_all_operations()]
        assert len(operations) > 15
        for operation in operations:
            if mode.is_positive or operation.body or any(operation.iter_parameters()):
                given(operation.as_strategy(generation_mode=mode))(check)()
