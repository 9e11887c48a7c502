"""DECOLOR, LSD and DP-GMM in plain NumPy, in double precision."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow


def centred(images):
    scaled = (images - images.min()) / np.ptp(images)
    return (scaled - scaled.mean()).reshape(len(images), -1).T


def cut(lean, pair_cost):
    size, number = lean.size, np.arange(lean.size).reshape(lean.shape)
    a, b = (np.r_[number[:, one].ravel(), number[one].ravel()] for one in (np.s_[:-1], np.s_[1:]))
    tails = np.r_[a, b, np.full(size, size), number.ravel()]
    heads = np.r_[b, a, number.ravel(), np.full(size, size + 1)]
    room = np.r_[np.full(2 * len(a), pair_cost), lean.ravel().clip(0), (-lean.ravel()).clip(0)].astype(np.int32)
    graph = sparse.csr_array((room, (tails, heads)), (size + 2,) * 2)
    left = graph - maximum_flow(graph, size, size + 1).flow
    return np.isin(number, breadth_first_order(left > 0, size, return_predecessors=False))


def decolor(images):
    d = centred(images.astype(float))
    (m, n), spread = d.shape, d[:, 0].std()
    alpha, beta, sigma, energy = np.linalg.svd(d, compute_uv=False)[1], spread**2 / 2, 0, np.inf
    b, mask = d, np.zeros(d.shape, bool)
    for _ in range(20):
        while True:
            last = np.inf
            for _ in range(20):
                u, s, vt = np.linalg.svd(np.where(mask, b, d), full_matrices=False)
                s = (s - alpha).clip(0)
                b = u * s @ vt
                objective = alpha * s.sum() + np.linalg.norm((d - b)[~mask]) / 2
                if abs(objective - last) < 1e-4 * last:
                    break
                last = objective
            if np.count_nonzero(s) > int(n**0.5) or alpha <= 1e-3:
                break
            alpha *= 0.707
        errors = np.sort((d - b)[~mask])
        now = errors[len(errors) // 200 : -(len(errors) // 200)].std()
        sigma = now if abs(now - sigma) > 0.01 * sigma else sigma
        beta = beta / 2 if mask.sum() < m / 1e4 else min(beta, max(beta / 2, 4.5 * sigma**2, (0.15 * spread) ** 2 / 2))
        costs = 5 * (d - b) ** 2 / beta
        masks = np.array([cut(each.astype(int) - 10, 50) for each in costs.T.reshape(images.shape)])
        mask, pairs = masks.reshape(n, m).T, np.diff(masks, axis=1).sum() + np.diff(masks, axis=2).sum()
        last, energy = energy, beta / 10 * (np.where(mask, 10, costs).sum() + 50 * pairs) + alpha * s.sum()
        if mask.sum() > m / 1e4 and abs(energy - last) < 1e-4 * energy:
            break
    return masks


def shrink_windows(images, strength, sweeps):
    x, duals, (count, height, width) = images.copy(), {}, images.shape
    for top, left in [(top, left) for top in range(3) for left in range(3)] * sweeps:
        rows, cols = (height - top) // 3, (width - left) // 3
        part = x[:, top : top + 3 * rows, left : left + 3 * cols]
        v = part.reshape(count, rows, 3, cols, 3).swapaxes(2, 3).reshape(count, rows, cols, 9) + duals.get(
            (top, left), 0
        )
        level = (
            ((np.sort(np.abs(v))[..., ::-1].cumsum(axis=3) - strength) / np.arange(1, 10))
            .max(axis=3, keepdims=True)
            .clip(0)
        )
        clipped = v.clip(-level, level)
        duals[top, left] = v - clipped
        part[:] = clipped.reshape(count, rows, cols, 3, 3).swapaxes(2, 3).reshape(part.shape)
    return x


def lsd(images):
    d = centred(images.astype(float))
    weight, largest, s, k = len(d) ** -0.5, np.linalg.norm(d, 2), np.zeros_like(d), 10
    y, mu = d / max(largest, np.abs(d).max() / weight), 12.5 / largest
    for _ in range(100):
        u, values, vt = np.linalg.svd(d - s + y / mu, full_matrices=False)
        p, ratios = np.count_nonzero(values[:k] > 1 / mu), values[: k - 1] / values[1:k]
        p = min(p, ratios.argmax() + 1) if len(ratios) and ratios.max() > 2 else p
        low = u[:, :p] * (values[:p] - 1 / mu) @ vt[:p]
        k = min(p + 1 if p < k else p + round(0.05 * min(d.shape)), min(d.shape))
        s = shrink_windows((d - low + y / mu).T.reshape(images.shape), weight / mu, 5).reshape(len(images), -1).T
        y, mu = y + mu * (d - low - s), 1.5 * mu
        if np.linalg.norm(d - low - s) < 1e-7 * np.linalg.norm(d):
            break
    usual = np.abs(d - low)[np.abs(s) < np.abs(s).max() / 2]
    return (np.abs(s) > usual[usual > 0].mean() + 2 * usual[usual > 0].std()).T.reshape(images.shape)


def neighbours(image, mode):
    """To the right, left, below and above, along the last two axes."""
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1)] * 2, mode)
    return np.array([padded[..., 1:-1, 2:], padded[..., 1:-1, :-2], padded[..., 2:, 1:-1], padded[..., :-2, 1:-1]])


def messages(lean, costs, levels=8):
    rows, cols = np.array(lean.shape) // 2
    heard = np.zeros_like(costs)
    if levels > 1 and min(rows, cols) >= 32:
        b, j = (each[..., : 2 * rows, : 2 * cols].reshape(-1, rows, 2, cols, 2) for each in (lean, costs))
        leaving = [j[0, ..., 1].sum(axis=1), j[1, ..., 0].sum(axis=1), j[2, :, 1].sum(axis=2), j[3, :, 0].sum(axis=2)]
        y, x = np.indices(lean.shape) // 2
        heard = (
            messages(b[0].sum(axis=(1, 3)), np.array(leaving), levels - 1)[:, y.clip(0, rows - 1), x.clip(0, cols - 1)]
            / 4
        )
    for _ in range(6):
        sent = (lean + heard.sum(axis=0) - heard).clip(-costs, costs)
        heard = np.array([neighbours(sent[way ^ 1], "constant")[way] for way in range(4)])
    return heard


def dpgmm_mask(x, p):
    rho = 76800 / p.size
    lean = np.log(0.4 / 0.6) + np.log(np.maximum(p, 0.005**rho) / np.maximum(1 - p, 0.005**rho))
    distances = np.linalg.norm(neighbours(x, "edge") - x, axis=1).clip(0, 0.9)
    distances[neighbours(np.ones(p.shape), "constant") == 0] = 0.9
    nearest = 0.9 / 0.975 - 0.9
    distances *= nearest / np.maximum(distances.min(axis=0), nearest)
    e = np.maximum(distances / (distances + 0.9), 1e-5**rho)
    return lean + messages(lean, 3 * rho**0.5 * np.log((1 - e) / e)).sum(axis=0) < 0


def dpgmm(frames):
    """Of RGB bytes, without the step for the light."""
    random, shape = np.random.default_rng(0), frames[0].shape[:2]
    n, mu, q = np.zeros((8, *shape)), np.zeros((8, 3, *shape)), np.ones((8, 3, *shape))
    for frame in frames:
        r, g, b = np.moveaxis(frame / 255, 2, 0)
        luma = (r + g + b) / 3**0.5
        x = np.array([0.7 * luma, (g - b) / 2**0.5 / luma.clip(0.05), (g + b - 2 * r) / 6**0.5 / luma.clip(0.05)])
        x *= 0.7176 * 0.7 ** (-1 / 3)
        m0, v0 = x.mean(axis=(1, 2), keepdims=True), x.var(axis=(1, 2), keepdims=True).clip(1e-3)

        def density(nu, mean, scatter, x=x):
            s = scatter * (nu + 1) / nu**2
            return ((2 * np.pi * s) ** -0.5 * (1 + (x - mean) ** 2 / (nu * s)) ** (-(nu + 1) / 2)).prod(axis=-3)

        live = n * (n > 0.01)
        sums = np.concatenate([live * density(n[:, None] + 1, mu, q), [0.01 * density(1, m0, v0)]]).cumsum(axis=0)
        chance = sums[-1] / (0.01 + live.sum(axis=0))
        p = chance / (chance + n.max(axis=0).clip(0.01) / 128)
        drawn = (sums > random.random(shape, np.float32) * sums[-1]).argmax(axis=0)
        chosen = np.arange(8)[:, None, None] == np.where(drawn == 8, n.argmin(axis=0), drawn)
        fresh = chosen & (drawn == 8)
        n, mu, q = np.where(fresh, 0, n), np.where(fresh[:, None], m0, mu), np.where(fresh[:, None], v0, q)
        right, left, down, up = halves = (neighbours(x, "edge") - x) / 2
        shake = 0.36 * ((halves**2).sum(axis=0) / 6 + (up + down) * (left + right) / 8 - (halves.sum(axis=0) / 4) ** 2)
        w, nu = (chosen * p.clip(1e-4))[:, None], n[:, None] + 1
        q, mu, n = q + w * shake + nu * w * (x - mu) ** 2 / (nu + w), (nu * mu + w * x) / (nu + w), n + w[:, 0]
        kept = 128 / n.max(axis=0).clip(128)
        n, q = n * kept, (q - v0) * kept + v0
        yield dpgmm_mask(x, p)
