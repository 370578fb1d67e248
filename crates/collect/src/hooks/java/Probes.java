package patchgate;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Method;

/** Saves JaCoCo's probes, a record for each test. They become lines later, and by test only after a failure. */
final class Probes {
    private static OutputStream file;
    private static boolean absent = true;
    /** The agent is the project's own. */
    private static boolean shared;

    static synchronized void switchOn(boolean isShared) {
        absent = false;
        shared = isShared;
    }

    /** Saves what ran since the last call under a test's names, or under none. */
    static synchronized void take(String id) {
        if (absent) return;
        try {
            Method getAgent = ClassLoader.getSystemClassLoader().loadClass("org.jacoco.agent.rt.RT").getMethod("getAgent");
            Object agent = getAgent.invoke(null);
            Class<?> api = getAgent.getReturnType();
            byte[] probes = (byte[]) api.getMethod("getExecutionData", boolean.class).invoke(agent, !shared);
            ByteArrayOutputStream record = new ByteArrayOutputStream();
            DataOutputStream out = new DataOutputStream(record);
            for (byte[] part : new byte[][] {(id == null ? "" : id).getBytes("UTF-8"), probes}) {
                out.writeInt(part.length);
                out.write(part);
            }
            if (file == null) file = Journal.open("probes");
            record.writeTo(file);
            // The project's own report needs what is about to be reset. At exit, its agent writes that itself.
            if (shared && id != null) api.getMethod("dump", boolean.class).invoke(agent, true);
        } catch (ReflectiveOperationException | IOException error) {
            absent = true;
        }
    }
}
