"""Microchip AVR."""

from mirkit.target import Architecture

ARCHITECTURE = Architecture("avr", "Microchip AVR", triples=("avr",), package=__name__)
