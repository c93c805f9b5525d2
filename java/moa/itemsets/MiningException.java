package moa.itemsets;

/** A failure whose message is complete in itself, so that it needs no stack trace. */
public final class MiningException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public MiningException(String message) {
        super(message, null, false, false);
    }
}
