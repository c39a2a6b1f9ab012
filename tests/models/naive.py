"""Small random mixtures, and their densities straight from the definition."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from sv.models.gmm import DiagGmm


def random_gmm(seed, size=8, dim=5, offset=0.0):
    random = np.random.default_rng(seed)
    means = offset + 2 * random.normal(size=(size, dim))
    return DiagGmm(random.dirichlet(np.full(size, 5.0)), means, random.uniform(0.5, 2, (size, dim)))


def draw(gmm, count, seed):
    random = np.random.default_rng(seed)
    chosen = random.choice(gmm.size, count, p=gmm.weights)
    return random.normal(gmm.means[chosen], np.sqrt(gmm.variances[chosen])).astype(np.float32)


def log_densities(gmm, frames):
    return np.log(gmm.weights) + norm.logpdf(frames[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)


def log_likelihood(gmm, frames):
    return logsumexp(log_densities(gmm, frames), axis=1)


def posteriors(gmm, frames):
    return np.exp(log_densities(gmm, frames) - log_likelihood(gmm, frames)[:, None])
