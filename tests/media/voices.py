"""Text to speech with Piper's public-domain voices, and a listener that is not the product's."""

import functools
import os
import subprocess

import numpy as np
from huggingface_hub import hf_hub_download

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

JUDGE, JUDGE_REVISION = "facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
RATE = 22_050
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
VOICES = {
    "linda": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
}


@functools.cache
def _voice(name):
    from piper import PiperVoice

    model, config = (
        hf_hub_download("rhasspy/piper-voices", VOICES[name] + end, revision=REVISION)
        for end in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def said(text, voice="john", slowness=1.0):
    """Mono floats. The voice's own randomness is off, so the same text always sounds the same."""
    from piper import SynthesisConfig

    config = SynthesisConfig(length_scale=slowness, noise_scale=0, noise_w_scale=0, volume=0.7)
    sentences = (chunk.audio_float_array for chunk in _voice(voice).synthesize(text, config))
    return np.concatenate([part for sentence in sentences for part in (sentence, pause(0.25))])


def pause(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def saved(samples, path, *options):
    """`samples` has a column a channel, if it has more than one."""
    command = f"ffmpeg -v error -y -f f32le -ar {RATE} -ac {samples.size // len(samples)} -i -"
    subprocess.run([*command.split(), *options, path], input=samples.astype(np.float32).tobytes(), check=True)
    return path


def samples_of(path):
    """Mono at 16 kHz, as the judge takes it."""
    command = ["ffmpeg", "-v", "error", "-i", path, "-f", "f32le", "-ac", "1", "-ar", "16000", "-"]
    return np.frombuffer(subprocess.check_output(command), np.float32)


@functools.cache
def _judge():
    from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

    return [
        part.from_pretrained(JUDGE, revision=JUDGE_REVISION) for part in (Wav2Vec2Processor, Wav2Vec2ForCTC)
    ]


def judged(samples):
    """What wav2vec 2.0 hears. It has nothing in common with Whisper, and guesses nothing from context."""
    import torch

    processor, model = _judge()
    with torch.inference_mode():
        logits = model(**processor(samples, sampling_rate=16_000, return_tensors="pt")).logits
    return processor.decode(logits[0].argmax(-1)).lower()
