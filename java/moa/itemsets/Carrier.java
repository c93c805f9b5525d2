package moa.itemsets;

import java.nio.ByteBuffer;

/** A way to reach {@code moa_tasks.handler}, whose docstring describes the calls. */
public interface Carrier {
    /**
     * Makes one call and waits for its reply. Several threads may call at once.
     *
     * @param request a JSON array: the operation, the number of its object, and its arguments
     * @param data holds {@code size} bytes for the operation, and is used again after the call
     * @return a status byte, then the answer or the message of an error
     */
    byte[] call(String request, ByteBuffer data, int size);
}
