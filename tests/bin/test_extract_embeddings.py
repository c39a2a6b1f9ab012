from pathlib import Path

import numpy as np
import pytest

from sv.frontend.resample import resample
from sv.io.kaldi.tables import read_vectors
from tests.frontend.signals import real_speech, syllables, tone, write_wavs
from tests.helpers import refusal, run
from tests.network.models import cosine, reference_embeddings, reference_features, write_network


@pytest.mark.speech
def test_a_real_network_agrees_with_an_independent_chain(here, speech_data):
    model = speech_data / "models/campplus.onnx"
    length = 16120  # 200 frames fill CAM++'s pooling window, so that any onnxruntime is right as it comes.
    speech = {key: np.round(resample(x[:length], 8000, 16000)) for key, x in real_speech(speech_data, 3).items()}
    wavs = write_wavs("wav.scp", {key: (samples, 16000) for key, samples in speech.items()})
    run("extract_embeddings.py", "--speech-only=false", model, wavs, "ark:ours")
    theirs = reference_embeddings(model, (reference_features(samples, "povey", 2**-15) for samples in speech.values()))
    assert cosine(read_vectors("ark:ours", list(speech))[1], theirs).min() > 0.999


def test_any_rate_is_taken_and_a_recording_without_speech_is_counted(here):
    recordings = {"phone": syllables(), "studio": (syllables(rate=48000), 48000), "beep": tone(2, 3000)}
    wavs = write_wavs("wav.scp", recordings)
    run("extract_embeddings.py", "--max-skipped=50", write_network("model.onnx"), wavs, "ark:out", "counts")
    assert read_vectors("ark:out")[0] == ["phone", "studio"]
    assert "beep 0 0 no speech\n" in Path("counts").read_text()


def test_a_corrupt_model_gets_one_line_and_replaces_nothing(here):
    Path("cut.onnx").write_bytes(Path(write_network("model.onnx")).read_bytes()[:9000])
    wavs = write_wavs("wav.scp", {"a": syllables()})
    assert "cut.onnx is not a usable ONNX model" in refusal("extract_embeddings.py", "cut.onnx", wavs, "ark:out")
    assert not Path("out").exists()


@pytest.mark.slow
def test_a_model_is_downloaded_from_hugging_face_and_a_text_model_is_refused(here):
    wavs, repository = write_wavs("wav.scp", {"a": syllables()}), "hf://Xenova/all-MiniLM-L6-v2"
    line = refusal("extract_embeddings.py", f"{repository}/onnx/model.onnx", wavs, "ark:out")
    assert "is not a speaker network" in line and "input_ids" in line
    assert "cannot download" in refusal("extract_embeddings.py", f"{repository}/absent.onnx", wavs, "ark:out")


def test_several_threads_write_the_same_tables(here):
    recordings = {f"u{n}": np.tile(syllables(), 1 + n % 3)[n * 100 :] for n in range(12)} | {"u5": tone(2, 3000)}
    inputs = "--max-skipped=50", write_network("model.onnx"), write_wavs("wav.scp", recordings)
    for count in 1, 3:
        run("extract_embeddings.py", f"--num-threads={count}", *inputs, f"ark:out{count}", f"counts{count}")
    assert len(read_vectors("ark:out3")[0]) == 11
    assert Path("out3").read_bytes() == Path("out1").read_bytes()
    assert Path("counts3").read_text() == Path("counts1").read_text()
