"""Trains ResNet-50 on one batch of synthetic images. Usage: BATCH_SIZE BATCHES IMAGE_SIZE."""

import importlib
import json
import sys
import time


def main(batch_size: int, batches: int, image_size: int) -> None:
    # TensorFlow is in the optional image alone.
    tf = importlib.import_module("tensorflow")
    tf.keras.utils.set_random_seed(0)
    shape = (image_size, image_size, 3)
    model = tf.keras.applications.ResNet50(weights=None, input_shape=shape)
    model.compile(tf.keras.optimizers.SGD(0.001), "sparse_categorical_crossentropy")
    images = tf.random.uniform((batch_size, *shape))
    labels = tf.random.uniform((batch_size,), maxval=1000, dtype=tf.int32)
    # The first batch builds the graph.
    model.train_on_batch(images, labels)
    began = time.monotonic()
    losses = [float(model.train_on_batch(images, labels)) for _ in range(batches)]
    seconds = time.monotonic() - began
    print(json.dumps({"tensorflow": tf.__version__, "seconds": seconds, "losses": losses}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
