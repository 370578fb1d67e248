package patchgate;

import java.lang.instrument.ClassFileTransformer;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/**
 * JUnit 4 has no way to add a listener from outside. From 4.12 its notifier keeps them in a CopyOnWriteArrayList, so
 * that one name in its class file is changed to a subclass which starts out with ours.
 */
final class JUnit4Patch implements ClassFileTransformer {
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        boolean isNotifier = "org/junit/runner/notification/RunNotifier".equals(name);
        if (!isNotifier || loader != ClassLoader.getSystemClassLoader()) return null;
        return new String(bytes, StandardCharsets.ISO_8859_1)
                .replace(constant("java/util/concurrent/CopyOnWriteArrayList"), constant("patchgate/JUnit4$Listeners"))
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    /** A CONSTANT_Utf8 entry: https://docs.oracle.com/javase/specs/jvms/se17/html/jvms-4.html#jvms-4.4.7 */
    private static String constant(String text) {
        return "\1\0" + (char) text.length() + text;
    }
}
