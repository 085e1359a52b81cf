"""Text to speech with Piper's public-domain voices."""

import functools

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

RATE = 22_050
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
VOICES = {
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
}


@functools.cache
def _voice(name):
    model, config = (
        hf_hub_download("rhasspy/piper-voices", VOICES[name] + end, revision=REVISION)
        for end in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def said(text, voice="john", slowness=1.0):
    """Mono floats. The voice's own randomness is off, so the same text always sounds the same."""
    config = SynthesisConfig(length_scale=slowness, noise_scale=0, noise_w_scale=0, volume=0.7)
    sentences = (chunk.audio_float_array for chunk in _voice(voice).synthesize(text, config))
    return np.concatenate([part for sentence in sentences for part in (sentence, pause(0.25))])


def pause(seconds):
    return np.zeros(round(seconds * RATE), np.float32)
