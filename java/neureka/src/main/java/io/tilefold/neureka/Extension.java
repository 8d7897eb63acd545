package io.tilefold.neureka;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import neureka.Neureka;
import neureka.backend.api.BackendContext;
import neureka.backend.api.BackendExtension;
import neureka.backend.api.ini.BackendLoader;
import org.jspecify.annotations.Nullable;

/**
 * Installs tilefold in each thread's backend, with no code from the user.
 *
 * <p>Neureka looks up only operations as services, so one of ours, {@link Provider}, adds this
 * extension as it is created. At that moment Neureka's own operations may not exist yet, and their
 * CPU implementations are still to be set. So the work waits for {@link #reset}, which Neureka
 * calls once a thread's backend is complete, whatever the order of the class path.
 */
final class Extension implements BackendExtension {
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private final BackendContext backend;

  private Extension(BackendContext backend) {
    this.backend = backend;
  }

  @Override
  public void reset() {
    Vocabulary.addTo(backend);
    if (Setting.isOff()) {
      return;
    }
    try {
      TilefoldBackend.installIn(backend);
    } catch (UnsatisfiedLinkError | IllegalArgumentException unusable) {
      if (!WARNED.getAndSet(true)) {
        // Not SLF4J, which Neureka uses: without a provider, that drops what it is given.
        System.getLogger("io.tilefold.neureka")
            .log(
                Level.WARNING,
                "tilefold can't run, so Neureka keeps its own sum, min, max and arithmetic: "
                    + unusable.getMessage());
      }
    }
  }

  @Override
  public BackendLoader getLoader() {
    return registry -> {};
  }

  @Override
  public @Nullable DeviceOption find(String searchKey) {
    return null;
  }

  @Override
  public void dispose() {}

  /** The service that Neureka finds. It is public for {@link java.util.ServiceLoader} alone. */
  public static final class Provider extends TensorOperation {
    /** Creates the axis-sum operation, and adds the extension to this thread's backend. */
    public Provider() {
      super(AxisSum.NAME, 1, AxisSum::parse);
      BackendContext backend = Neureka.get().backend();
      if (!backend.has(Extension.class)) {
        backend.set(new Extension(backend));
      }
    }
  }
}
