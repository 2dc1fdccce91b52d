"""Seeded, invented and messy tables with known matches, for the demo, for tests and for trying things out."""

from matching.examples.company_records import companies
from matching.examples.example import Example
from matching.examples.person_records import people
from matching.examples.product_records import products

__all__ = ["Example", "companies", "people", "products"]
