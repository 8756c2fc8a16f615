import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from battlebayes import Contradiction, Particles


def test_a_moving_target_is_followed_as_a_kalman_filter_follows_it():
    rng, motion, wander, blur = np.random.default_rng(1), np.array([[1, 1], [0, 0.9]]), 0.3, 0.8
    particles = Particles(rng.standard_normal((40_000, 2)), names=["x", "speed"])
    mean, covariance, log_evidence = np.zeros(2), np.eye(2), 0.0
    for seen in [0.5, 1.4, 2.0, 3.5, 3.9, 5.5]:
        particles = particles.predict(lambda x, rng: x @ motion.T + rng.normal(0, wander, x.shape), rng)
        particles = particles.condition(norm(seen, blur).logpdf(particles.samples[:, 0]))
        particles = particles.resample(rng, below=0.5)
        mean, covariance = motion @ mean, motion @ covariance @ motion.T + wander**2 * np.eye(2)
        variance = covariance[0, 0] + blur**2
        log_evidence += norm(mean[0], variance**0.5).logpdf(seen)
        gain = covariance[0] / variance
        mean, covariance = mean + gain * (seen - mean[0]), covariance - np.outer(gain, covariance[0])
    assert particles.mean() == pytest.approx(mean, abs=0.02)
    assert particles.covariance() == pytest.approx(covariance, abs=0.02)
    assert particles.log_evidence == pytest.approx(log_evidence, abs=0.05)
    assert particles.quantile([0.975])[0] == pytest.approx(
        mean + 1.96 * covariance.diagonal() ** 0.5, abs=0.04
    )
    assert list(particles.to_frame()) == ["x", "speed", "probability"]


@pytest.mark.parametrize("stack", [(), (2,)])
def test_tempering_finds_a_posterior_that_no_first_sample_is_near(stack):
    rng, seen, blur = np.random.default_rng(2), np.array([2.5, -2.0, 1.0]), 0.01

    def log_likelihood(x):
        return norm(seen, blur).logpdf(x).sum(axis=-1)

    def move(particles, power):
        return particles.move(lambda x: power * log_likelihood(x) - 0.5 * (x**2).sum(axis=-1), rng)

    prior = Particles(rng.standard_normal((*stack, 2000, 3)), np.zeros((*stack, 2000)))
    assert prior.condition(log_likelihood).effective_size.max() < 2
    posterior = prior.condition(log_likelihood, move=move, rng=rng)
    assert posterior.effective_size.min() >= 1000
    assert abs(posterior.mean() - seen).max() < 0.002
    assert abs(posterior.covariance() / blur**2 - np.eye(3)).max() < 0.15
    assert (
        abs(posterior.log_evidence - multivariate_normal(cov=np.eye(3) * (1 + blur**2)).logpdf(seen)).max()
        < 0.3
    )


def test_a_move_with_its_own_proposals_reaches_its_target():
    rng, target = np.random.default_rng(3), np.array([0.1, 0.2, 0.7])
    moved = Particles(np.zeros(5000, int)).move(
        np.log(target).take, rng, sweeps=20, propose=lambda own, rng: rng.integers(3, size=len(own))
    )
    assert np.bincount(moved.samples) / 5000 == pytest.approx(target, abs=0.02)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12).filter(any), st.integers(1, 40), st.integers(0, 99))
def test_resampling_gives_each_sample_its_share_to_within_one_and_keeps_the_evidence(weights, size, seed):
    with np.errstate(divide="ignore"):
        weighed = Particles(np.arange(len(weights))).condition(np.log(weights))
    resampled = weighed.resample(np.random.default_rng(seed), size)
    copies = np.bincount(resampled.samples, minlength=len(weights))
    assert (abs(copies - size * weighed.probability) < 1 + 1e-9).all()
    assert not copies[np.array(weights) == 0].any()
    assert resampled.log_evidence == pytest.approx(weighed.log_evidence)


def test_drift_lets_a_lost_target_be_found_again():
    lost = Particles(["here", "here"]).drift(Particles(["there"]), 0.01)
    found = lost.condition(np.where(lost.samples == "there", 0, -np.inf))
    assert found.sample(0) == "there"
    assert found.log_evidence == pytest.approx(np.log(0.01))
    assert found.to_frame().groupby("state").probability.sum().to_dict() == {"here": 0, "there": 1}
    with pytest.raises(Contradiction):
        found.condition([0, 0, -np.inf])


def test_the_filters_of_a_stack_keep_apart():
    stack = Particles([[1, 2], [3, 4]], [[0, -np.inf], [-np.inf, 0]])
    assert stack.resample(np.random.default_rng(0), 3).samples.tolist() == [[1, 1, 1], [4, 4, 4]]
    assert stack.sample(0, 2).tolist() == [[1, 4], [1, 4]]
    assert stack.to_frame().variable.tolist() == [0, 0, 1, 1]
