package moa.itemsets;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import moa.core.InputStreamProgressMonitor;
import moa.core.InstanceExample;

/**
 * Reads a Zaki file quickly for as long as it is plain: right lines of small decimal numbers.
 * Anything else is an {@link IOException}, which leaves the verdict to Python's reader.
 */
public final class PlainZakiFile implements Closeable {
    private static final int BLOCK = 1 << 16;
    private static final int PREFIX = 3; // customer, transaction, length
    private static final int MOST_DIGITS = 9;

    private final InputStreamProgressMonitor file;
    private final InputStream input;
    private final byte[] block = new byte[BLOCK];
    private int start;
    /** Just after the last line end in the block, so that a line needs no check of bounds. */
    private int linesEnd;
    private int end;
    private final int[] fields = new int[BLOCK / 2];

    public PlainZakiFile(File path) throws IOException {
        file = new InputStreamProgressMonitor(new FileInputStream(path));
        try {
            input = path.getName().endsWith(".gz") ? new GZIPInputStream(file, BLOCK) : file;
        } catch (IOException error) {
            file.close();
            throw error;
        }
    }

    /** The next transaction, or null at the end. */
    public InstanceExample read() throws IOException {
        while (start < linesEnd || fill()) {
            int nFields = readLine();
            if (nFields >= PREFIX && fields[PREFIX - 1] == nFields - PREFIX) {
                return TransactionHeader.INTEGERS.transaction(fields, PREFIX, nFields);
            }
            if (nFields > 0) {
                throw new IOException("wrong length");
            }
        }
        return null;
    }

    /** The share of the file that has been read. */
    public double progress() {
        return file.getProgressFraction();
    }

    private int readLine() throws IOException {
        int at = start;
        int nFields = 0;
        int c = block[at++];
        while (c != '\n') {
            if (c >= '0' && c <= '9') {
                int first = at - 1;
                int number = 0;
                do {
                    number = 10 * number + c - '0';
                    c = block[at++];
                } while (c >= '0' && c <= '9');
                int nDigits = at - 1 - first;
                if (nDigits > MOST_DIGITS || block[first] == '0' && nDigits > 1) {
                    throw new IOException("not a small integer");
                }
                fields[nFields++] = number;
                if (c == ' ') {
                    c = block[at++];
                }
            } else if (c == ' ' || c == '\t' || c == '\r' && block[at] == '\n') {
                c = block[at++];
            } else {
                throw new IOException("not a number");
            }
        }
        start = at;
        return nFields;
    }

    /** Reads on until the block holds a whole line. False at the end of the file. */
    private boolean fill() throws IOException {
        System.arraycopy(block, start, block, 0, end - start);
        end -= start;
        start = 0;
        linesEnd = 0;
        while (linesEnd == 0) {
            if (end == BLOCK) {
                throw new IOException("very long line");
            }
            int n = input.read(block, end, BLOCK - end);
            if (n >= 0) {
                end += n;
            } else if (end > 0) {
                block[end++] = '\n';
            } else {
                return false;
            }
            linesEnd = end;
            while (linesEnd > 0 && block[linesEnd - 1] != '\n') {
                linesEnd--;
            }
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        input.close();
    }
}
