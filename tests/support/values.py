"""Evaluating the model's expressions with nothing but Python's integers."""

from eggfuse.model.affine import Quotient


def value_of(expression, point):
    def atom_value(atom):
        return value_of(atom.dividend, point) // atom.divisor if isinstance(atom, Quotient) else point[atom]

    return expression.constant + sum(factor * atom_value(atom) for atom, factor in expression.terms)
