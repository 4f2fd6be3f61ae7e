"""python -m metaphorist.web.routes.spec > openapi.yaml"""

import yaml

from metaphorist.detector import Detector
from metaphorist.web.app import create_api
from metaphorist.web.routes.spec.openapi import describe_app
from metaphorist.web.settings import Settings
from metaphorist.web.state import ServerState

defaults = Settings.model_construct()
described = describe_app(create_api(ServerState(defaults, Detector.load())), defaults)
print(yaml.safe_dump(described, sort_keys=False, width=100), end="")
