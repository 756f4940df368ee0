"""Small documents of each kind, with the same text."""

import io

import docx
import pptx
import pypdfium2

PAGES = [
    [
        "Spectral methods",
        "The eigenvalues of the Laplacian describe a graph.",
        "We compute them with LAPACK.",
    ],
    ["Each eigenvalue belongs to a Fiedler vector.", "This was shown by Miroslav Fiedler in Prague."],
    ["The spectral gap tells how well the people are connected.", "A small spectral gap means trouble."],
]
TEXT = "\n".join(line for page in PAGES for line in page)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def as_docx():
    document = docx.Document()
    for line in PAGES[0] + PAGES[1]:
        document.add_paragraph(line)
    for cell, line in zip(document.add_table(1, 2).rows[0].cells, PAGES[2], strict=True):
        cell.text = line
    return saved(document)


def as_pptx():
    deck = pptx.Presentation()
    for first, *rest in PAGES:
        slide = deck.slides.add_slide(deck.slide_layouts[6])
        slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 1, 1).text = first
        slide.notes_slide.notes_text_frame.text = "\n".join(rest)
    return saved(deck)


def as_pdf(pages=PAGES, trailer=""):
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        content = "BT /F 12 Tf 20 TL 50 700 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode()


def encrypted_pdf():
    return as_pdf(
        trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    )


def scanned_pdf():
    document = pypdfium2.PdfDocument.new()
    picture = pypdfium2.PdfImage.new(document)
    picture.set_bitmap(pypdfium2.PdfBitmap.new_native(20, 20, pypdfium2.raw.FPDFBitmap_Gray))
    page = document.new_page(595, 842)
    page.insert_obj(picture)
    page.gen_content()
    return saved(document)
