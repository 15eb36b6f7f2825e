"""The list of packages. pyproject.toml cannot both find packages and add those from other folders."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["rulegen*"]), "rulegen.grammar", "rulegen.templates"])
