"""The closed-form solution at one scale.

Levin, Lischinski and Weiss, "A Closed-Form Solution to Natural Image Matting": alpha minimises alpha' L alpha,
where the matting Laplacian L comes from the colours in each 3x3 window. Only the unknown pixels' rows are built.
"""

import numpy as np
from numba import njit

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array

EPSILON = 1e-7
MAX_ITERATIONS = 10_000
_STENCIL = 25  # a pixel shares a window with its 5x5 neighbours


class NotConvergedError(TubergradeError):
    """The solver ran out of iterations."""


def solve(rgb: Array, alpha: Array, unknown: Array, tolerance: float) -> Array:
    """Alpha (H, W) with the `unknown` pixels solved for. Their given values are the first guess; the rest are fixed."""
    pixels = np.flatnonzero(unknown)
    rows = np.full(unknown.shape, -1, np.int32)
    rows.ravel()[pixels] = np.arange(len(pixels))
    alpha = alpha.astype(np.float32)
    # Writable and contiguous, so that Numba compiles one version.
    weights, columns, right = _build(np.require(rgb, requirements=["C", "W"]), alpha, rows, len(pixels))
    values = alpha.ravel()[pixels].astype(np.float64)
    if not _conjugate_gradients(weights, columns, right, values, tolerance, MAX_ITERATIONS):
        raise NotConvergedError(f"matting did not converge in {MAX_ITERATIONS} iterations; give it tighter seeds")
    alpha.ravel()[pixels] = values.clip(0, 1)
    return alpha


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _build(rgb: Array, alpha: Array, rows: Array, count: int) -> tuple[Array, Array, Array]:
    """The unknown pixels' rows of L as (weights, columns), and what the known pixels put on the right-hand side."""
    height, width = rows.shape
    weights = np.zeros((count, _STENCIL))
    columns = np.zeros((count, _STENCIL), np.uint32)
    right = np.zeros(count)
    red, green, blue = np.zeros(9), np.zeros(9), np.zeros(9)
    for y in range(height - 2):
        for x in range(width - 2):
            # Row numbers are -1 for known pixels, so this is negative when the whole window is known.
            signs = -1
            for k in range(3):
                signs &= rows[y + k, x] & rows[y + k, x + 1] & rows[y + k, x + 2]
            if signs < 0:
                continue
            mean_r = mean_g = mean_b = 0.0
            for k in range(9):
                pixel_y, pixel_x = y + k // 3, x + k % 3
                red[k] = rgb[pixel_y, pixel_x, 0] / 255
                green[k] = rgb[pixel_y, pixel_x, 1] / 255
                blue[k] = rgb[pixel_y, pixel_x, 2] / 255
                mean_r, mean_g, mean_b = mean_r + red[k] / 9, mean_g + green[k] / 9, mean_b + blue[k] / 9
            # Nine times the regularised covariance, then its inverse.
            rr = gg = bb = EPSILON
            rg = rb = gb = 0.0
            for k in range(9):
                r, g, b = red[k] - mean_r, green[k] - mean_g, blue[k] - mean_b
                red[k], green[k], blue[k] = r, g, b
                rr, gg, bb, rg, rb, gb = rr + r * r, gg + g * g, bb + b * b, rg + r * g, rb + r * b, gb + g * b
            m_rr, m_rg, m_rb = gg * bb - gb * gb, rb * gb - rg * bb, rg * gb - rb * gg
            m_gg, m_gb, m_bb = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
            inverse = 1 / (rr * m_rr + rg * m_rg + rb * m_rb)
            for i in range(9):
                row = rows[y + i // 3, x + i % 3]
                if row < 0:
                    continue
                r = (m_rr * red[i] + m_rg * green[i] + m_rb * blue[i]) * inverse
                g = (m_rg * red[i] + m_gg * green[i] + m_gb * blue[i]) * inverse
                b = (m_rb * red[i] + m_gb * green[i] + m_bb * blue[i]) * inverse
                corner = 12 - i // 3 * 5 - i % 3
                for j_y in range(3):
                    for j_x in range(3):
                        j = 3 * j_y + j_x
                        weights[row, corner + 5 * j_y + j_x] -= 1 / 9 + r * red[j] + g * green[j] + b * blue[j]
                weights[row, 12] += 1
    for y in range(height):
        for x in range(width):
            row = rows[y, x]
            if row < 0:
                continue
            for near_y in range(max(0, y - 2), min(height, y + 3)):
                for near_x in range(max(0, x - 2), min(width, x + 3)):
                    slot = (near_y - y + 2) * 5 + near_x - x + 2
                    if rows[near_y, near_x] >= 0:
                        columns[row, slot] = rows[near_y, near_x]
                    else:
                        right[row] -= weights[row, slot] * alpha[near_y, near_x]
                        weights[row, slot] = 0
    return weights, columns, right


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _multiply(weights: Array, columns: Array, vector: Array, out: Array) -> float:
    """Write L @ vector to `out`, and return vector @ out."""
    product = 0.0
    for row in range(len(out)):
        total = 0.0
        for slot in range(_STENCIL):
            total += weights[row, slot] * vector[columns[row, slot]]
        out[row] = total
        product += total * vector[row]
    return product


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _conjugate_gradients(
    weights: Array, columns: Array, right: Array, values: Array, tolerance: float, limit: int
) -> bool:
    """Improve `values` in place, with Jacobi preconditioning, until the residual's mean square is small."""
    count = len(values)
    residual, direction, image, scale = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    _multiply(weights, columns, values, image)
    energy = 0.0
    for row in range(count):
        scale[row] = 1 / max(weights[row, 12], 1e-9)
        residual[row] = right[row] - image[row]
        direction[row] = residual[row] * scale[row]
        energy += residual[row] * direction[row]
    for _ in range(limit):
        if energy <= tolerance * tolerance * count:
            return True
        step = energy / _multiply(weights, columns, direction, image)
        previous, energy = energy, 0.0
        for row in range(count):
            values[row] += step * direction[row]
            residual[row] -= step * image[row]
            energy += residual[row] * residual[row] * scale[row]
        for row in range(count):
            direction[row] = residual[row] * scale[row] + energy / previous * direction[row]
    return False
