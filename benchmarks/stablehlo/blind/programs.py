"""A blind set of programs as JAX users write them: model-written without knowledge of eggfuse, and never tuned on.

Each entry is a function and the shapes of its f32 arguments; a shape given as ("i32", ...) is an integer argument.
Floats are in [0.25, 1.25) and integers in 0..3, so data is centred and scaled where it is used.
"""

import jax
import jax.numpy as jnp
from jax import lax

PROGRAMS = {}


def program(*shapes):
    def add(function):
        PROGRAMS[function.__name__.replace("_", "-")] = function, shapes
        return function
    return add


def unit(x):
    """The data with mean 0 and variance 1."""
    return (x - 0.75) * 12 ** 0.5


def lecun(w):
    """The data as a freshly initialised kernel whose last axis is the output."""
    return (w - 0.75) * (12 * w.shape[-1] / w.size) ** 0.5


# Machine learning


@program((4, 28, 28, 40), (1, 1, 40, 240), (3, 3, 1, 240), (240, 10), (10, 240), (1, 1, 240, 40), (2, 240), (2, 240))
def ml_mbconv(x, expand, depthwise, squeeze, excite, project, scales, offsets):
    """An EfficientNet block at inference: expansion, depthwise convolution, squeeze-and-excitation, projection."""
    def conv(x, kernel, **options):
        layout = ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(x, lecun(kernel), (1, 1), "SAME", dimension_numbers=layout, **options)
    x = unit(x)
    h = jax.nn.swish(conv(x, expand) * scales[0] + offsets[0])
    h = jax.nn.swish(conv(h, depthwise, feature_group_count=h.shape[-1]) * scales[1] + offsets[1])
    gate = jax.nn.sigmoid(jax.nn.swish(h.mean((1, 2)) @ lecun(squeeze)) @ lecun(excite))
    return x + conv(h * gate[:, None, None, :], project)


@program((224, 224, 3), (768, 192), (196, 96), (96, 196), (192, 768), (768, 192))
def ml_mixer_stem(image, embed, token_in, token_out, channel_in, channel_out):
    """MLP-Mixer's patch embedding and first layer."""
    def mlp(x, w_in, w_out):
        return jax.nn.gelu(x @ lecun(w_in)) @ lecun(w_out)
    patches = unit(image).reshape(14, 16, 14, 16, 3).transpose(0, 2, 1, 3, 4).reshape(196, -1)
    x = patches @ lecun(embed)
    x = x + mlp(jax.nn.standardize(x).T, token_in, token_out).T
    return x + mlp(jax.nn.standardize(x), channel_in, channel_out)


@program((2, 160, 512), (512, 512), (512,), (512, 16), (16, 512), (2, 160, 512))
def ml_dora_backward(x, frozen, magnitude, a, b, cotangent):
    """A linear layer with a weight-decomposed low-rank adapter (DoRA): its output, and all but the frozen gradient."""
    def layer(x, magnitude, a, b):
        w = lecun(frozen) + 0.5 * a @ b
        norm = lax.stop_gradient(jnp.linalg.norm(w, axis=0))
        y = jnp.einsum("btd,df->btf", x, lecun(frozen)) + 0.5 * (x @ a) @ b
        return magnitude / norm * y
    y, backward = jax.vjp(layer, unit(x), magnitude, lecun(a), lecun(b))
    return y, *backward(unit(cotangent))


@program((4, 16, 64), (4, 1024, 4, 64), (4, 1024, 4, 64), ("i32", 4))
def ml_gqa_decode(q, keys, values, blocks):
    """One token of grouped-query attention over a cache of ragged length, with rotary positions and capped logits."""
    batch, length, groups, dim = keys.shape
    position = 256 * blocks + 200
    angle = position[:, None, None] * 10000.0 ** (-jnp.arange(0, dim, 2) / dim)
    first, second = jnp.split(8 * unit(q), 2, axis=-1)
    sin, cos = jnp.sin(angle), jnp.cos(angle)
    q = jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
    logits = jnp.einsum("bgrd,bsgd->bgrs", q.reshape(batch, groups, -1, dim) * dim ** -0.5, keys)
    logits = 50 * jnp.tanh(logits / 50)
    seen = jnp.arange(length) <= position[:, None]
    probs = jax.nn.softmax(jnp.where(seen[:, None, None], logits, jnp.finfo(logits.dtype).min))
    return jnp.einsum("bgrs,bsgd->bgrd", probs, values).reshape(batch, -1)


@program((640, 64), ("i32", 640, 640), (64, 32), (4, 8), (4, 8))
def ml_graph_attention(nodes, edges, w, a_source, a_target):
    """A four-head GAT layer on a dense adjacency matrix with self-loops."""
    linked = (edges == 0) | jnp.eye(len(nodes), dtype=bool)
    h = (unit(nodes) @ lecun(w)).reshape(len(nodes), 4, 8)

    def head(h, a_source, a_target):
        e = jax.nn.leaky_relu((h @ a_source)[:, None] + (h @ a_target)[None, :], 0.2)
        return jax.nn.softmax(jnp.where(linked, e, -9e15), axis=1) @ h
    out = jax.vmap(head, in_axes=(1, 0, 0), out_axes=1)(h, a_source, a_target)
    return jax.nn.elu(out.reshape(len(nodes), -1))


@program((32, 96, 28, 28), (96,), (96,), (96,), (96,))
def ml_batchnorm_pool(x, gamma, beta, running_mean, running_var):
    """Batch normalisation in training mode on NCHW, ReLU and average pooling, as in a DenseNet transition."""
    mean, var = jnp.mean(x, axis=(0, 2, 3)), jnp.var(x, axis=(0, 2, 3))
    y = (x - mean[:, None, None]) / jnp.sqrt(var[:, None, None] + 1e-5)
    y = jax.nn.relu(gamma[:, None, None] * y + beta[:, None, None])
    y = lax.reduce_window(y, 0.0, lax.add, (1, 1, 2, 2), (1, 1, 2, 2), "VALID") / 4
    return y, 0.9 * running_mean + 0.1 * mean, 0.9 * running_var + 0.1 * var


@program((128, 512, 6), (6,), (128, 512, 6), (128, 512), (129, 512), (128, 512), (128, 512))
def ml_ppo_loss(means, log_std, actions, old_log_prob, values, rewards, noise):
    """Generalised advantage estimation, then PPO's clipped loss for a Gaussian policy, with diagnostics."""
    alive = 1.0 - (noise > 1.2)

    def backward(gae, inputs):
        reward, value, next_value, alive = inputs
        gae = reward + 0.99 * next_value * alive - value + 0.99 * 0.95 * alive * gae
        return gae, gae
    _, advantages = lax.scan(backward, jnp.zeros_like(values[0]), (rewards, values[:-1], values[1:], alive), reverse=True)
    returns = advantages + values[:-1]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    log_std = log_std - 1.5
    z = (actions - means) * jnp.exp(-log_std)
    log_ratio = jnp.sum(-0.5 * z ** 2 - log_std - 0.5 * jnp.log(2 * jnp.pi), axis=-1) + 4 * old_log_prob
    ratio = jnp.exp(log_ratio)
    policy_loss = -jnp.minimum(ratio * advantages, jnp.clip(ratio, 0.8, 1.2) * advantages).mean()
    value_loss = 0.5 * jnp.square(values[:-1] - returns).mean()
    return policy_loss, value_loss, jnp.mean(ratio - 1 - log_ratio), advantages, returns


@program((4, 192, 192, 4), ("i32", 4, 192, 192))
def ml_dice_focal_grad(logits, masks):
    """A segmentation loss, soft Dice plus focal, and its gradient."""
    def loss(logits):
        truth = jax.nn.one_hot(masks, logits.shape[-1])
        p = jax.nn.softmax(logits, axis=-1)
        overlap = jnp.sum(p * truth, axis=(1, 2))
        dice = (2 * overlap + 1) / (jnp.sum(p + truth, axis=(1, 2)) + 1)
        p_true = jnp.sum(p * truth, axis=-1)
        return 1 - dice.mean() - jnp.mean((1 - p_true) ** 2 * jnp.log(p_true + 1e-7))
    return jax.value_and_grad(loss)(unit(logits))


@program((32, 96, 24), (24, 24), ("i32", 32, 96), ("i32", 32))
def ml_crf_likelihood(emissions, transitions, tags, padding):
    """The log-likelihood of padded tag sequences under a linear-chain conditional random field."""
    transitions = unit(transitions)

    def one(emissions, tags, length):
        mask = jnp.arange(len(tags)) < length

        def forward(alpha, inputs):
            emission, valid = inputs
            new = jax.nn.logsumexp(alpha[:, None] + transitions, axis=0) + emission
            return jnp.where(valid, new, alpha), None
        alpha, _ = lax.scan(forward, emissions[0], (emissions[1:], mask[1:]))
        unary = jnp.take_along_axis(emissions, tags[:, None], axis=1)[:, 0]
        score = jnp.sum(unary * mask) + jnp.sum(transitions[tags[:-1], tags[1:]] * mask[1:])
        return score - jax.nn.logsumexp(alpha)
    return jax.vmap(one)(unit(emissions), tags, tags.shape[1] - 16 * padding)


# Simulation and statistics


@program((800, 600), (800, 24), (24, 600))
def science_nmf(v, w, h):
    """Five multiplicative updates of a non-negative matrix factorisation, and the residual."""
    def update(_, factors):
        w, h = factors
        h = h * (w.T @ v) / (w.T @ w @ h + 1e-9)
        return w * (v @ h.T) / (w @ (h @ h.T) + 1e-9), h
    w, h = lax.fori_loop(0, 5, update, (w, h))
    return w, h, jnp.linalg.norm(v - w @ h)


@program((400, 600), (400, 600))
def science_seismic_wave(pressure, speed):
    """Sixteen steps of the acoustic wave equation, fourth order in space, with a sponge, a source and receivers."""
    nz, nx = pressure.shape
    z, x = jnp.meshgrid(jnp.arange(nz), jnp.arange(nx), indexing="ij")
    edge = jnp.minimum(jnp.minimum(z, nz - 1 - z), jnp.minimum(x, nx - 1 - x))
    sponge = jnp.exp(-(0.015 * jnp.maximum(20 - edge, 0)) ** 2)
    source = jnp.exp(-((z - 30) ** 2 + (x - nx // 2) ** 2) / 8)

    def step(state, t):
        before, now = state
        p = jnp.pad(now, 2)
        near = p[1:-3, 2:-2] + p[3:-1, 2:-2] + p[2:-2, 1:-3] + p[2:-2, 3:-1]
        far = p[:-4, 2:-2] + p[4:, 2:-2] + p[2:-2, :-4] + p[2:-2, 4:]
        ricker = (1 - 2 * t ** 2) * jnp.exp(-t ** 2)
        after = 2 * now - before + (0.4 * speed) ** 2 * (4 / 3 * near - far / 12 - 5 * now) + ricker * source
        return (sponge * now, sponge * after), after[25]
    (_, pressure), traces = lax.scan(step, (pressure - 0.75, pressure - 0.75), jnp.linspace(-2, 2, 16))
    return pressure, traces


@program((64, 8192), (64, 8192), (16,))
def science_heston_asian(noise_s, noise_v, strikes):
    """Monte Carlo prices of Asian calls under Heston's stochastic volatility, with standard errors."""
    rate, kappa, theta, xi, rho, dt = 0.03, 2.0, 0.04, 0.3, -0.7, 1 / len(noise_s)

    def euler(state, noise):
        s, v = state
        dw_s = jnp.sqrt(dt) * noise[0]
        dw_v = rho * dw_s + jnp.sqrt((1 - rho ** 2) * dt) * noise[1]
        positive = jnp.maximum(v, 0)
        s = s * jnp.exp((rate - 0.5 * positive) * dt + jnp.sqrt(positive) * dw_s)
        v = v + kappa * (theta - positive) * dt + xi * jnp.sqrt(positive) * dw_v
        return (s, v), s
    start = jnp.ones(noise_s.shape[1])
    _, paths = lax.scan(euler, (start, theta * start), (unit(noise_s), unit(noise_v)))
    payoff = jnp.exp(-rate) * jnp.maximum(paths.mean(0) - strikes[:, None], 0)
    return payoff.mean(1), payoff.std(1) / jnp.sqrt(payoff.shape[1])


@program((400, 3), (500, 3), (400,), (500,))
def science_sinkhorn(x, y, a, b):
    """Entropic optimal transport between point clouds in the log domain: the cost, and where each point goes."""
    epsilon = 0.05
    a, b = a / a.sum(), b / b.sum()
    cost = jnp.sum(jnp.square(x[:, None, :] - y[None, :, :]), axis=-1)

    def iterate(_, potentials):
        f, g = potentials
        f = epsilon * (jnp.log(a) - jax.nn.logsumexp((g[None, :] - cost) / epsilon, axis=1))
        g = epsilon * (jnp.log(b) - jax.nn.logsumexp((f[:, None] - cost) / epsilon, axis=0))
        return f, g
    f, g = lax.fori_loop(0, 8, iterate, (jnp.zeros_like(a), jnp.zeros_like(b)))
    plan = jnp.exp((f[:, None] + g[None, :] - cost) / epsilon)
    return jnp.vdot(plan, cost), plan @ y / plan.sum(1, keepdims=True)


@program((729, 3))
def science_lennard_jones(jitter):
    """The energy of a perturbed crystal in a periodic box with a cutoff, and the forces by differentiation."""
    side, spacing, cutoff = 9, 1.1, 2.5
    box = side * spacing

    def energy(positions):
        dr = positions[:, None] - positions[None, :]
        dr = dr - box * jnp.round(dr / box)
        r2 = jnp.sum(dr ** 2, axis=-1)
        near = (r2 < cutoff ** 2) & ~jnp.eye(len(positions), dtype=bool)
        inverse6 = jnp.where(near, r2, 1.0) ** -3
        return 0.5 * jnp.sum(jnp.where(near, 4 * (inverse6 ** 2 - inverse6), 0.0))
    lattice = spacing * jnp.indices((side,) * 3).reshape(3, -1).T
    total, gradient = jax.value_and_grad(energy)(lattice + 0.15 * jitter)
    return total, -gradient


# Images


@program((360, 640), (360, 640))
def image_optical_flow(first, second):
    """Ten iterations of Horn and Schunck's method."""
    def average(f):
        p = jnp.pad(f, 1, mode="reflect")
        sides = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
        corners = p[:-2, :-2] + p[:-2, 2:] + p[2:, :-2] + p[2:, 2:]
        return sides / 6 + corners / 12
    iy, ix = jnp.gradient((first + second) / 2)
    it = second - first

    def relax(_, flow):
        u, v = map(average, flow)
        residual = (ix * u + iy * v + it) / (0.1 + ix ** 2 + iy ** 2)
        return u - ix * residual, v - iy * residual
    return jnp.stack(lax.fori_loop(0, 10, relax, (jnp.zeros_like(it), jnp.zeros_like(it))), axis=-1)


@program((16, 256, 256, 3), ("i32", 16), (16, 3))
def image_augment(images, coins, factors):
    """A training batch: centre crop, random flip, colour jitter and ImageNet normalisation, to channels first."""
    def augment(image, coin, factors):
        brightness, contrast, saturation = 0.5 + 0.6 * factors
        image = image[16:240, 16:240] - 0.25
        image = jnp.where(coin < 2, jnp.flip(image, axis=1), image)
        image = jnp.clip(image * brightness, 0, 1)
        mean = image.mean(axis=(0, 1))
        image = jnp.clip((image - mean) * contrast + mean, 0, 1)
        luma = jnp.sum(image * jnp.array([0.2126, 0.7152, 0.0722]), axis=-1, keepdims=True)
        image = jnp.clip(luma + (image - luma) * saturation, 0, 1)
        image = (image - jnp.array([0.485, 0.456, 0.406])) / jnp.array([0.229, 0.224, 0.225])
        return image.transpose(2, 0, 1)
    return jax.vmap(augment)(images, coins, factors)
