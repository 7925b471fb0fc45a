"""What every package needs: errors, files, geometry, images, samples and settings. It imports no other package."""
