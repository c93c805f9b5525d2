package moa.streams;

import com.github.javacliparser.FileOption;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import moa.core.InstanceExample;
import moa.itemsets.PlainZakiFile;
import moa.itemsets.PythonStream;

/**
 * Reads lines of the form {@code customer transaction n item1 ... itemn}.
 *
 * <p>Java reads while Python mines. At the first line that is not plain, Python's reader takes
 * over, so that odd files and error messages are the same in MOA as everywhere else.
 */
public class ZakiFileStream extends PythonStream {
    private static final long serialVersionUID = 1L;

    public FileOption zakiFileOption = new FileOption("zakiFile", 'f',
            "The file, with lines `customer transaction n item1 ... itemn`; it may be gzipped.",
            null, "ascii", false);

    private transient PlainZakiFile plain;

    public ZakiFileStream() {
        super("ZakiFileStream");
    }

    public ZakiFileStream(String path) {
        this();
        zakiFileOption.setValue(path);
    }

    @Override
    public String getPurposeString() {
        return "Transactions from a file in the format of Zaki's IBM data generator.";
    }

    @Override
    protected InstanceExample read() {
        try {
            if (plain == null && position() == 0) {
                File file = zakiFileOption.getFile();
                if (file != null && file.isFile()) { // a pipe could not be read a second time
                    plain = new PlainZakiFile(file);
                }
            }
            if (plain != null) {
                return plain.read();
            }
        } catch (IOException notPlain) {
            close();
        }
        return super.read();
    }

    @Override
    protected void close() {
        super.close();
        try {
            if (plain != null) {
                plain.close();
                plain = null;
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public long estimatedRemainingInstances() {
        double progress = plain == null ? 0 : plain.progress();
        return progress > 0 ? (long) (position() / progress) - position() : -1;
    }
}
